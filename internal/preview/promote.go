package preview

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// abandonedStream means that an earlier push had this bundle on another stream, which is not promoted.
const abandonedStream = "abandoned-stream"

// A Promotion asks for the snapshot of a bundle's latest push to a preview.
type Promotion struct {
	ID      ID
	Bundle  []byte
	Page    index.Page // may be nil
	Options gitlayout.PublishOptions
}

// Promote gives production what it has no entry for: the snapshot, the seed of its stream, and the bundle if the
// preview has it. It verifies the bodies, and uploads none. It never replaces an entry, since it has no database.
func Promote(ctx context.Context, b *gitlayout.Branch, p Promotion) (*gitlayout.Publication, error) {
	if err := layout.CheckPreviewName(p.ID.Name); err != nil {
		return nil, err
	}
	var done *gitlayout.Publication
	written, err := b.Revise(ctx, "", func(d *gitlayout.Draft) ([]gitlayout.Commit, error) {
		previewed, facts, err := p.read(ctx, d.Tip)
		if err != nil {
			return nil, err
		}
		snapshot, warnings, err := p.choose(previewed, facts)
		if err != nil {
			return nil, err
		}
		done, err = p.merge(ctx, d, previewed, snapshot)
		if err != nil {
			return nil, err
		}
		done.Warnings = append(done.Warnings, warnings...)
		source := facts.Generations[snapshot.Key].SourceCommit
		return d.Commits(ctx, gitlayout.Event{Action: gitlayout.ActionPromote, Target: p.ID.Name, SourceCommit: source})
	})
	if err != nil {
		return nil, err
	}
	done.Written = written
	return done, nil
}

func (p Promotion) read(ctx context.Context, tip *gitlayout.Tip) (publication.State, *ledger.Preview, error) {
	name := p.ID.Name
	ix, err := tip.Index(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		err = format.Refuse(NoPreview, "%s has no preview %s", tip.Branch, name).
			Suggest("`efgit preview list` shows those that it has.").
			With("preview", name)
	}
	if err != nil {
		return publication.State{}, nil, err
	}
	l, err := tip.Ledger(ctx, name)
	if err != nil {
		return publication.State{}, nil, err
	}
	facts := l.EnsurePreview()
	return l.State(ctx, ix.Entries()), facts, p.ID.checkOwner(facts.SourceRepo)
}

// choose returns the snapshot of the bundle's latest push, and warns of those on other streams.
func (p Promotion) choose(
	previewed publication.State, facts *ledger.Preview,
) (chosen index.Entry, warnings []format.Warning, err error) {
	processor := identity.Processor(p.Bundle)
	own := slices.DeleteFunc(previewed.Entries(), func(e index.Entry) bool { return e.Snapshot.Processor != processor })
	// An older release recorded no stream, and then the snapshot that was saved last is the latest push's.
	stream, recorded := facts.Streams[processor]
	for _, e := range own {
		if recorded && e.Snapshot.Stream == stream || !recorded && !e.Saved().Before(chosen.Saved()) {
			chosen = e
		}
	}
	for _, e := range own {
		if e.Key != chosen.Key {
			const message = "%s is not promoted: a later push moved this bundle from its stream %s to another"
			warning := format.Warning{Reason: abandonedStream, Message: fmt.Sprintf(message, e, e.Snapshot.Stream)}
			warnings = append(warnings, warning)
		}
	}
	if !chosen.Exists() {
		err = format.Refuse(NotPreviewed, "preview %s has no snapshot of processor %s", p.ID.Name, processor).
			Suggest("The next `efgit publish` from a database folded with this bundle gives it an entry.").
			With("processor", processor)
	}
	return chosen, warnings, err
}

// merge offers production those of the snapshot, its seed and its bundle that it lacks.
func (p Promotion) merge(
	ctx context.Context, d *gitlayout.Draft, previewed publication.State, snapshot index.Entry,
) (*gitlayout.Publication, error) {
	m := merge.Merge{Offer: index.Offer{Page: p.Page}, Copied: previewed.Line(snapshot.Key).Copied}
	present := d.State.Line(snapshot.Key).Entry
	hasAnother := present.Exists() && present.ContentHash() != snapshot.ContentHash()
	for _, entry := range []index.Entry{snapshot, previewed.Line(snapshot.Snapshot.Stream).Entry} {
		// A seed comes only along with its own snapshot. Beside another, nothing has shown that its logs are right.
		if hasAnother || !entry.Exists() || d.State.Line(entry.Key).Entry.Exists() {
			continue
		}
		if err := verify.CheckEntry(ctx, d.Tip.Site(p.ID.Name), entry, d.Tip.Branch.Options.Limits); err != nil {
			return nil, err
		}
		if err := offerStored(ctx, &m.Offer, d, p.ID.Name, entry); err != nil {
			return nil, err
		}
	}
	if err := p.offerBundle(ctx, &m.Offer, d, index.BundleBody.Name(snapshot.Snapshot.Processor)); err != nil {
		return nil, err
	}
	done, err := d.Merge(ctx, m, p.Options)
	if err != nil || !present.Exists() {
		return done, err
	}
	left := index.Merged[index.Snapshot]{Key: present.Key, Outcome: index.Unchanged, Entry: present.Snapshot}
	if hasAnother {
		const why = "production has this generation at cut %d, and only `efgit publish` replaces an entry"
		left.Outcome, left.Why = index.LeftOut, fmt.Sprintf(why, present.Cut())
	}
	done.Snapshots = []index.Merged[index.Snapshot]{left}
	return done, nil
}

// offerBundle offers the preview's own copy of the bundle, if it has one.
func (p Promotion) offerBundle(ctx context.Context, offer *index.Offer, d *gitlayout.Draft, name string) error {
	file, present, err := d.Tip.Site(p.ID.Name).Locate(ctx, name)
	if err != nil || !present {
		return err
	}
	stored, err := d.Tip.BodyOf(ctx, p.ID.Name, file)
	if err != nil {
		return err
	}
	sound, err := d.Tip.Branch.HashesToName(ctx, stored)
	if err == nil && !sound {
		return format.Refuse(verify.UnsoundBody, "%s does not hash to its name", stored.Path).
			Suggest("`efgit restore` repairs it.")
	}
	offer.Bundles = []index.File{index.FileOf(name, p.Bundle)}
	d.Reuse(stored)
	return err
}
