package gitlayout

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/verify"
)

// flush turns what has changed into commits that keep the first promise: every other file, and then the index alone.
// If no entry has changed there is one commit. The draft then counts those commits as made.
func (d *Draft) flush(ctx context.Context, final Event) (commits []Commit, err error) {
	rises := d.isOldLayout()
	if rises {
		d.State, err = d.State.Rise(d.Act)
		if err != nil {
			return nil, err
		}
	}
	d.index.Replace(d.State.Entries())
	final.Prefix, final.Preview = d.Tip.Branch.Layout.Home, d.Preview
	final.Entries, final.Epochs = d.Changes(), d.newEpochs()
	d.setLatest(final)
	if err := d.secureBodies(ctx, final.Entries); err != nil {
		return nil, err
	}
	if err := d.writeManifests(ctx); err != nil {
		return nil, err
	}
	if err := d.writeState(ctx, rises); err != nil {
		return nil, err
	}

	files := d.files
	files.raisesLayout = rises
	files.Event.Prefix, files.Event.Preview, files.Event.Copied = final.Prefix, final.Preview, final.Copied
	switch {
	case len(final.Entries) > 0:
		commits, err = d.filesThenIndex(files, final)
	case len(files.Edits) > 0:
		final.Added, final.Removed, final.Superseded = files.Event.Added, files.Event.Removed, files.Event.Superseded
		files.Event = final
		commits = []Commit{files}
	}
	d.files, d.before, d.beforeLayout = Commit{}, d.State, ledger.Layout
	d.beforeIndex, d.beforeLedger = entriesOf(d.State.Entries()), d.encodeLedger()
	return commits, err
}

func (d *Draft) filesThenIndex(files Commit, final Event) ([]Commit, error) {
	paths := d.Tip.Branch.Layout
	sizes := map[string]int64{}
	for _, body := range files.Event.Added {
		sizes[body.Path] = body.Size
	}
	for i, fact := range final.Entries {
		file, _ := paths.Resolve(d.Preview, fact.Body)
		final.Entries[i].Size, final.Entries[i].Shared = sizes[file], d.spared[fact.ContentHash]
	}
	edit, err := Write(paths.Index(d.Preview), d.index.Bytes())
	last := Commit{Event: final, Edits: []gittree.Edit{edit}}
	if len(files.Edits) == 0 {
		return []Commit{last}, err
	}
	files.Event.Action = ActionBodies
	return []Commit{files, last}, err
}

// setLatest makes the generation that the log shows as published last the latest of production.
func (d *Draft) setLatest(e Event) {
	var published []string
	for _, r := range e.Records() {
		if r.Publishes() && r.Body != "" && r.Preview == "" {
			published = append(published, r.Generation)
		}
	}
	d.Ledger.Set(d.State)
	d.Ledger.SetLatest(d.index, published)
}

func (d *Draft) newEpochs() []Epoch {
	var epochs []Epoch
	for line := range d.State.Lines() {
		if line.Epoch != d.before.Line(line.Key).Epoch {
			epochs = append(epochs, Epoch{line.Key, line.Epoch})
		}
	}
	return epochs
}

// writeState writes the ledger and the list of withdrawn bodies, where the branch has others.
func (d *Draft) writeState(ctx context.Context, rises bool) error {
	paths := d.Tip.Branch.Layout
	texts := map[string][]byte{}
	if text := d.encodeLedger(); d.beforeLayout < ledger.Layout || !bytes.Equal(text, d.beforeLedger) {
		texts[paths.Ledger(d.Preview)] = text
	}
	// The list is long, so it is read only if the one on the branch may be another.
	isInDoubt := len(d.Ledger.Withdrawals) > 0 && (rises || d.beforeLedger == nil)
	if isInDoubt || d.State.WithdrawalsChanged() {
		text, err := ledger.EncodeList(d.State)
		if err != nil {
			return err
		}
		texts[paths.Withdrawn(d.Preview)] = text
	}
	if d.Tip.Git.ID.IsZero() {
		texts[paths.NoJekyll()] = nil
	}
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		if err := d.WriteFile(ctx, file, texts[file]); err != nil {
			return err
		}
	}
	return nil
}

// secureBodies makes sure that the index names only bodies that will be there.
func (d *Draft) secureBodies(ctx context.Context, facts []Fact) error {
	for _, fact := range facts {
		file, onBranch := d.Tip.Branch.Layout.Resolve(d.Preview, fact.Body)
		if fact.Lost || !onBranch || !d.Tip.planned[file].IsZero() {
			continue
		}
		secured, err := d.Secure(ctx, file)
		if err != nil {
			return err
		}
		if !secured {
			return format.Refuse(verify.UnsoundBody, "no commit has %s, the body of %s", file, fact).
				Suggest("`efgit verify --history` says more.")
		}
	}
	return nil
}
