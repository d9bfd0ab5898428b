package gitlayout

import (
	"bytes"
	"context"
	"path"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// A draft is an index and its ledger while a change edits them.
type draft struct {
	tip     *Tip
	preview string
	index   *index.Index
	ledger  *ledger.Ledger
	files   commit // what goes in before the index; commits adds the ledger and the list

	list         ledger.List // nil until it is needed
	oldEntries   entries
	oldLedger    []byte
	oldList      []byte
	sharedByPath map[string]int64 // how many bytes of each added body are sent as a delta
}

// draft reads a preview's index and ledger, or those of a production that is not damaged.
func (t *Tip) draft(ctx context.Context, preview string) (*draft, error) {
	files := []string{t.b.layout.Index(preview), t.b.layout.Ledger(preview)}
	if err := t.b.prefetch(ctx, []*Tip{t}, files); err != nil {
		return nil, err
	}
	ix, err := t.indexOrNew(ctx, preview)
	if err != nil {
		return nil, err
	}
	if preview == "" {
		if err := t.CheckUndamaged(ctx); err != nil {
			return nil, err
		}
	}
	l, err := t.ledger(ctx, preview)
	if err != nil {
		return nil, err
	}
	d := &draft{tip: t, preview: preview, index: ix, ledger: l, sharedByPath: map[string]int64{}}
	d.oldEntries, d.oldLedger = entriesOf(ix), l.Encode()
	return d, nil
}

// entry returns what the index now has in a slot.
func (d *draft) entry(s slot) (entry, bool) {
	e, exists := entriesOf(d.index).bySlot[s]
	return e, exists
}

// noteDigest replaces what the ledger knows of the body in an entry's slot.
func (d *draft) noteDigest(e entry, digest string) {
	key := e.slot.digest
	if digest == "" {
		delete(d.ledger.Digests, key)
	} else {
		d.ledger.Digests[key] = ledger.Digest{ContentHash: e.contentHash(), Digest: digest}
	}
	if index.IsSteady(e.body()) {
		d.ledger.Layout = ledger.NewestLayout
	}
}

func (d *draft) addBody(e edit, size int64) {
	d.files.addBody(e, size)
	d.ledger.Bytes += size
}

// addFiles writes files whose paths are relative to the index.
func (d *draft) addFiles(files []index.File) {
	for _, file := range files {
		d.files.edits = append(d.files.edits, edit{path: d.pathOf(file.Path), content: &file})
	}
}

func (d *draft) pathOf(file string) string { return path.Join(d.tip.b.layout.Dir(d.preview), file) }

func (d *draft) indexChanged() bool {
	for range entriesOf(d.index).changesSince(d.oldEntries) {
		return true
	}
	return false
}

// commits returns the commits that put the draft on the branch; none if it has not changed.
func (d *draft) commits(final event) []commit {
	b := d.tip.b
	files := d.files
	if d.list != nil && !bytes.Equal(d.list.Encode(), d.oldList) {
		files.edits = append(files.edits, b.writeWithdrawn(d.list))
	}
	if len(files.edits) > 0 || !bytes.Equal(d.ledger.Encode(), d.oldLedger) {
		files.edits = append(files.edits, b.writeLedger(d.preview, d.ledger))
	}
	if len(files.edits) == 0 && !d.indexChanged() {
		return nil
	}
	if d.tip.id.IsZero() {
		files.edits = append(files.edits, write(b.layout.NoJekyll(), nil))
	}

	final.Preview = d.preview
	commits := b.finish(files, commit{event: final}, d.oldEntries, d.index)
	facts := commits[len(commits)-1].event.Entries
	for i, fact := range facts {
		facts[i].Digest = d.ledger.DigestOf(fact.slot().digest, fact.contentHash())
		facts[i].Shared = d.sharedByPath[fact.Body]
	}
	return commits
}

func (c *commit) addBody(e edit, size int64) {
	c.edits = append(c.edits, e)
	c.event.Added = append(c.event.Added, Body{e.path, size})
}

// finish returns the commits that keep the first promise: files, and then final with the index alone.
// If no entry has changed there is one commit, with the edits of files and the event of final.
func (b *Branch) finish(files, final commit, before entries, ix *index.Index) []commit {
	preview := final.event.Preview
	sizes := map[string]int64{}
	for _, body := range files.event.Added {
		sizes[body.Path] = body.Size
	}
	for fact := range entriesOf(ix).changesSince(before) {
		file, _ := b.layout.Resolve(preview, fact.Body)
		fact.Size = sizes[file]
		final.event.Entries = append(final.event.Entries, fact)
	}
	if len(final.event.Entries) == 0 {
		final.edits, final.event.Added = files.edits, files.event.Added
		final.subject = subjectOf(final.event)
		return []commit{final}
	}
	final.subject = subjectOf(final.event)
	final.edits = []edit{write(b.layout.Index(preview), ix.Bytes())}
	if len(files.edits) == 0 {
		return []commit{final}
	}
	files.event.Action, files.event.Preview = actionBodies, preview
	files.subject = subjectOf(files.event)
	return []commit{files, final}
}
