package gitlayout

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// plan returns the commits of each folder that changes. Production goes first, since a preview may name its bodies.
func (r *restorer) plan(ctx context.Context) ([]commit, error) {
	previews := slices.Collect(maps.Keys(r.ledgers))
	for file := range r.files {
		_, preview := r.tip.b.layout.RoleOf(file)
		previews = append(previews, preview)
	}
	for at := range r.entries {
		previews = append(previews, at.preview)
	}
	slices.Sort(previews)
	sizes := r.events.sizes()
	var commits []commit
	for _, preview := range slices.Compact(previews) {
		planned, err := r.planFolder(ctx, preview, sizes)
		if err != nil {
			return nil, err
		}
		commits = append(commits, planned...)
	}
	return commits, nil
}

func (r *restorer) planFolder(ctx context.Context, preview string, sizes map[string]int64) ([]commit, error) {
	b := r.tip.b
	before, err := r.tip.entries(ctx, preview)
	if err != nil {
		return nil, err
	}
	coming := r.entriesOf(preview)
	ix, err := r.indexWith(ctx, preview, coming)
	if err != nil {
		return nil, err
	}
	l, err := r.ledger(ctx, preview)
	if err != nil {
		return nil, err
	}
	if err := keepDigests(ctx, l, preview, coming); err != nil {
		return nil, err
	}
	files, err := r.planFiles(ctx, preview, l, sizes)
	if err != nil {
		return nil, err
	}
	final := event{Action: ActionRestore, Preview: preview}
	if preview == "" && len(r.withdrawn) > 0 {
		files.edits = append(files.edits, b.writeWithdrawn(r.withdrawn))
		final.Withdrawn = r.adopted
	}

	commits := b.finish(files, commit{event: final}, before, ix)
	for _, body := range commits[0].event.Added {
		if age, known := r.ages[body.Path]; known {
			commits[0].event.Superseded = append(commits[0].event.Superseded, age)
		}
	}
	facts := commits[len(commits)-1].event.Entries
	for i, f := range facts {
		facts[i].Digest = l.DigestOf(f.slot().digest, f.contentHash())
	}
	return commits, nil
}

// entriesOf returns the entries that return to one index, oldest first.
func (r *restorer) entriesOf(preview string) []sourceEntry {
	var coming []sourceEntry
	for at, e := range r.entries {
		if at.preview == preview {
			coming = append(coming, e)
		}
	}
	slices.SortFunc(coming, func(a, b sourceEntry) int {
		return cmp.Or(cmp.Compare(a.snapshot.SavedAt, b.snapshot.SavedAt), cmp.Compare(a.slot.digest, b.slot.digest))
	})
	return coming
}

func (r *restorer) indexWith(ctx context.Context, preview string, coming []sourceEntry) (*index.Index, error) {
	ix, err := r.tip.Index(ctx, preview)
	if errors.Is(err, fs.ErrNotExist) || format.Reason(err) == index.Unreadable {
		ix, err = r.earlierIndex(ctx, preview, coming)
	}
	if err != nil {
		return nil, err
	}
	base := entriesOf(ix)
	for _, e := range coming {
		// Setting an entry that the index has already would drop its unknown members.
		if base.bySlot[e.slot] != e.entry {
			e.setIn(ix)
		}
	}
	return ix, nil
}

// earlierIndex returns an index to start from when the tip has none. It prefers
// one whose entries all return, so as to keep its order and its unknown members.
func (r *restorer) earlierIndex(ctx context.Context, preview string, coming []sourceEntry) (*index.Index, error) {
	staysAway := func(e entry) bool {
		_, returns := r.entries[previewSlot{preview, e.slot}]
		return !returns
	}
	for _, e := range coming {
		earlier, err := e.from.entries(ctx, preview)
		if err != nil {
			return nil, err
		}
		if len(earlier.list) > 0 && !slices.ContainsFunc(earlier.list, staysAway) {
			return e.from.Index(ctx, preview)
		}
	}
	return index.New(), nil
}

// keepDigests gives a ledger the digest of each entry that returns, if the ledger beside that entry had it.
func keepDigests(ctx context.Context, l *ledger.Ledger, preview string, coming []sourceEntry) error {
	for _, e := range coming {
		beside, err := e.from.ledger(ctx, preview)
		if format.Reason(err) == UnreadableLedger {
			continue
		}
		if err != nil {
			return err
		}
		key := e.slot.digest
		if l.DigestOf(key, e.contentHash()) == "" && beside.DigestOf(key, e.contentHash()) != "" {
			l.Digests[key] = beside.Digests[key]
		}
	}
	return nil
}

// planFiles plans the commit that returns one folder's files, with its ledger's bytes counted afresh.
func (r *restorer) planFiles(
	ctx context.Context,
	preview string,
	l *ledger.Ledger,
	sizes map[string]int64,
) (commit, error) {
	b := r.tip.b
	var c commit
	for _, file := range slices.Sorted(maps.Keys(r.files)) {
		if _, owner := b.layout.RoleOf(file); owner != preview {
			continue
		}
		e, size, err := b.bring(ctx, file, r.files[file], sizes)
		if err != nil {
			return c, err
		}
		if hashOf(file) == "" {
			c.edits = append(c.edits, e)
		} else {
			c.addBody(e, size)
		}
		if index.IsSteady(file) {
			l.Layout = ledger.NewestLayout
		}
	}
	present, err := r.tip.bodies(ctx, preview)
	if err != nil {
		return c, err
	}
	present = slices.DeleteFunc(present, func(f stored) bool {
		_, replaced := r.files[f.path]
		return replaced
	})
	staying, err := b.measure(ctx, present, sizes)
	if err != nil {
		return c, err
	}
	l.Bytes = totalSize(staying) + totalSize(c.event.Added)
	c.edits = append(c.edits, b.writeLedger(preview, l))
	return c, nil
}

// bring returns the edit that puts a source's content at file, and its size. Only a mirror's content is uploaded.
func (b *Branch) bring(ctx context.Context, file string, s sourceFile, sizes map[string]int64) (edit, int64, error) {
	isOurs := s.from.repo == b.repo
	if size, known := sizes[file]; known && isOurs {
		return edit{path: file, blob: s.blob}, size, nil
	}
	content, err := s.from.fileOf(ctx, s.stored)
	if isOurs {
		return edit{path: file, blob: s.blob}, content.Size, err
	}
	return edit{path: file, content: &content}, content.Size, err
}
