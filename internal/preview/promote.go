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
func Promote(ctx context.Context, b *gitlayout.Branch, promotion Promotion) (*gitlayout.Publication, error) {
	if err := layout.CheckPreviewName(promotion.ID.Name); err != nil {
		return nil, err
	}
	var p *promoter
	written, err := b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) (_ []gitlayout.Commit, err error) {
		p = &promoter{Promotion: promotion, offer: index.Offer{Page: promotion.Page}}
		p.draft, err = tip.Draft(ctx, "")
		if err != nil {
			return nil, err
		}
		return p.plan(ctx)
	})
	if err != nil {
		return nil, err
	}
	p.done.Written = written
	return p.done, nil
}

// A promoter plans one attempt.
type promoter struct {
	Promotion
	draft    *gitlayout.Draft // of production
	offer    index.Offer
	warnings []format.Warning
	done     *gitlayout.Publication
}

func (p *promoter) plan(ctx context.Context) ([]gitlayout.Commit, error) {
	previewed, facts, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	processor := identity.Processor(p.Bundle)
	snapshot := p.choose(previewed, facts, processor)
	if !snapshot.Exists() {
		return nil, format.Refuse(NotPreviewed, "preview %s has no snapshot of processor %s", p.ID.Name, processor).
			Suggest("The next `efgit publish` from a database folded with this bundle gives it an entry.").
			With("processor", processor)
	}
	// A seed comes only along with its own snapshot. Beside another, nothing has shown that its logs are right.
	present := p.draft.State.Line(snapshot.Key).Entry
	if !present.Exists() || present.ContentHash() == snapshot.ContentHash() {
		for _, entry := range []index.Entry{snapshot, previewed.Line(snapshot.Snapshot.Stream).Entry} {
			if err := p.takeIfMissing(ctx, entry); err != nil {
				return nil, err
			}
		}
	}
	if err := p.takeBundle(ctx, processor); err != nil {
		return nil, err
	}
	m := merge.Merge{Offer: p.offer, Copied: previewed.Line(snapshot.Key).Copied}
	p.done, err = p.draft.Merge(ctx, m, p.Options)
	if err != nil {
		return nil, err
	}
	p.done.Warnings = append(p.done.Warnings, p.warnings...)
	if present.Exists() {
		p.done.Snapshots = []index.Merged[index.Snapshot]{leftAlone(present, snapshot)}
	}
	source := facts.Generations[snapshot.Key].SourceCommit
	return p.draft.Commits(
		ctx,
		gitlayout.Event{Action: gitlayout.ActionPromote, Target: p.ID.Name, SourceCommit: source},
	)
}

func leftAlone(present, previewed index.Entry) index.Merged[index.Snapshot] {
	merged := index.Merged[index.Snapshot]{Key: present.Key, Outcome: index.Unchanged, Entry: present.Snapshot}
	if present.ContentHash() != previewed.ContentHash() {
		const why = "production has this generation at cut %d, and only `efgit publish` replaces an entry"
		merged.Outcome, merged.Why = index.LeftOut, fmt.Sprintf(why, present.Cut())
	}
	return merged
}

func (p *promoter) read(ctx context.Context) (publication.State, *ledger.Preview, error) {
	tip, name := p.draft.Tip, p.ID.Name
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

// choose returns the snapshot of a processor's latest push, and warns of those on other streams.
func (p *promoter) choose(previewed publication.State, facts *ledger.Preview, processor string) (chosen index.Entry) {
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
			p.warnings = append(p.warnings, warning)
		}
	}
	return chosen
}

func (p *promoter) takeIfMissing(ctx context.Context, entry index.Entry) error {
	if !entry.Exists() || p.draft.State.Line(entry.Key).Entry.Exists() {
		return nil
	}
	tip := p.draft.Tip
	if err := verify.CheckEntry(ctx, tip.Site(p.ID.Name), entry, tip.Branch.Options.Limits); err != nil {
		return err
	}
	return offerStored(ctx, &p.offer, p.draft, p.ID.Name, entry)
}

// takeBundle offers the preview's own copy of a bundle, if it has one.
func (p *promoter) takeBundle(ctx context.Context, processor string) error {
	tip := p.draft.Tip
	file, present, err := tip.Site(p.ID.Name).Locate(ctx, index.BundleBody.Name(processor))
	if err != nil || !present {
		return err
	}
	bundle, err := tip.BodyOf(ctx, p.ID.Name, file)
	if err != nil {
		return err
	}
	sound, err := tip.Branch.HashesToName(ctx, bundle)
	if err != nil {
		return err
	}
	if !sound {
		return format.Refuse(verify.UnsoundBody, "%s does not hash to its name", bundle.Path).
			Suggest("`efgit restore` repairs it.")
	}
	content, err := tip.Branch.Content(ctx, bundle)
	p.offer.Bundles = append(p.offer.Bundles, content)
	p.draft.Reuse(bundle)
	return err
}
