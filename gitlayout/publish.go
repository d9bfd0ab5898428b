package gitlayout

import (
	"cmp"
	"context"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// The reasons for which a publication does not fit.
const (
	FileTooLarge = "file-too-large"
	SiteFull     = "site-full"
)

// PublishOptions are the choices of one publication.
type PublishOptions struct {
	Rules       index.Rules // the branch supplies Held, and Now if that is zero
	MaxFileSize int64       // refuse a larger body; 0 for no limit
	MaxSiteSize int64       // refuse to store more bytes of bodies in all; 0 for no limit
	Preview     *Preview    // nil for production
}

// A Publication is what became of an offer.
type Publication struct {
	*index.Result
	Commit string // the final commit; "" if there is none, and on a dry run
	Index  string // the index's path on the branch
	Stored int64  // bytes of bodies on the branch, previews included; 0 unless bodies were added
}

// Publish merges an offer into the index: one commit adds the bodies, a final one
// changes the index and nothing else, and one push carries both.
func (b *Branch) Publish(ctx context.Context, offer index.Offer, o PublishOptions) (*Publication, error) {
	return b.publish(ctx, o, func(context.Context, *Tip) (delivery, error) { return delivery{offer: offer}, nil })
}

// A delivery is an offer, and how to commit it.
type delivery struct {
	offer index.Offer
	event event                    // with no action, a plain publication
	blobs map[string]plumbing.Hash // by name, the offered bodies that the repository has already
}

// publish carries every act that merges entries. What is delivered may depend on the tip.
func (b *Branch) publish(
	ctx context.Context,
	o PublishOptions,
	deliver func(context.Context, *Tip) (delivery, error),
) (*Publication, error) {
	if o.Preview != nil {
		if err := CheckPreviewName(o.Preview.Name); err != nil {
			return nil, err
		}
	}
	if o.Rules.Now.IsZero() {
		o.Rules.Now = b.options.Now()
	}
	var p *publisher
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		p = &publisher{tip: tip, options: o}
		if err := p.read(ctx); err != nil {
			return nil, err
		}
		d, err := deliver(ctx, tip)
		if err != nil {
			return nil, err
		}
		return p.plan(ctx, d)
	})
	if err != nil {
		return nil, err
	}
	p.done.Commit, p.done.Index = written.Commit, b.layout.Index(p.preview)
	return &p.done, nil
}

// A publisher plans one attempt.
type publisher struct {
	tip     *Tip
	options PublishOptions
	preview string
	index   *index.Index
	ledger  *ledger.Ledger
	done    Publication
}

func (p *publisher) read(ctx context.Context) (err error) {
	if p.options.Preview != nil {
		p.preview = p.options.Preview.Name
	}
	b := p.tip.b
	if err := b.prefetch(
		ctx,
		[]*Tip{p.tip},
		[]string{b.layout.Index(p.preview), b.layout.Ledger(p.preview)},
	); err != nil {
		return err
	}
	if p.index, err = p.tip.indexOrNew(ctx, p.preview); err != nil {
		return err
	}
	if p.preview == "" {
		if err := p.tip.CheckUndamaged(ctx); err != nil {
			return err
		}
	}
	if p.ledger, err = p.tip.ledger(ctx, p.preview); err != nil {
		return err
	}
	if p.preview != "" {
		return claimLedger(p.ledger, *p.options.Preview)
	}
	return nil
}

func (p *publisher) plan(ctx context.Context, d delivery) ([]commit, error) {
	before := entriesOf(p.index)
	rules := p.options.Rules
	rules.Held = map[string]bool{}
	for generation := range p.ledger.Holds {
		rules.Held[generation] = true
	}
	result, err := p.index.Merge(ctx, d.offer, p.tip.Site(p.preview), rules)
	if p.done.Result = result; err != nil || result.Outcome != index.Published {
		return nil, err
	}
	if err := p.checkRoom(ctx); err != nil {
		return nil, err
	}
	final := commit{event: d.event}
	final.event.Preview = p.preview
	if p.preview != "" {
		final.event.Action = ActionPreview
		recordOrigins(p.ledger.Preview, result, p.tip.b.options.SourceCommit)
	}
	final.event.Action = cmp.Or(final.event.Action, ActionPublish)
	return p.tip.b.finish(p.files(d.blobs), final, before, p.index), nil
}

// files plans the commit that goes first.
func (p *publisher) files(blobs map[string]plumbing.Hash) commit {
	b := p.tip.b
	var c commit
	for _, body := range p.done.Bodies {
		e := edit{path: path.Join(b.layout.Dir(p.preview), body.Path), blob: blobs[path.Base(body.Path)]}
		if e.blob.IsZero() {
			e.content = &body
		}
		c.addBody(e, body.Size)
		p.ledger.Bytes += body.Size
	}
	for _, file := range p.done.Page {
		c.edits = append(c.edits, edit{path: path.Join(b.layout.Dir(p.preview), file.Path), content: &file})
	}
	if p.tip.id.IsZero() {
		c.edits = append(c.edits, write(path.Join(b.layout.Root, ".nojekyll"), nil))
	}
	if len(c.edits) > 0 || p.preview != "" {
		c.edits = append(c.edits, b.writeLedger(p.preview, p.ledger))
	}
	return c
}

func (c *commit) addBody(e edit, size int64) {
	c.edits = append(c.edits, e)
	c.event.Added = append(c.event.Added, Body{e.path, size})
}

// finish returns the commits that keep the first promise: files, then final with
// the index alone. If no entry has changed, files is all and takes final's place.
func (b *Branch) finish(files, final commit, before entries, ix *index.Index) []commit {
	preview := final.event.Preview
	sizes := map[string]int64{}
	for _, f := range files.event.Added {
		sizes[f.Path] = f.Size
	}
	for f := range entriesOf(ix).changesSince(before) {
		file, _ := b.layout.Resolve(preview, f.Body)
		f.Size = sizes[file]
		final.event.Entries = append(final.event.Entries, f)
	}
	if len(final.event.Entries) == 0 {
		final.edits, final.event.Added = files.edits, files.event.Added
		final.subject = subjectOf(final.event)
		return []commit{final}
	}
	final.subject, final.edits = subjectOf(final.event), []edit{write(b.layout.Index(preview), ix.Bytes())}
	if len(files.edits) == 0 {
		return []commit{final}
	}
	files.event.Action, files.event.Preview = actionBodies, preview
	files.subject = subjectOf(files.event)
	return []commit{files, final}
}

func (p *publisher) checkRoom(ctx context.Context) (err error) {
	var adding int64
	for _, body := range p.done.Bodies {
		if limit := p.options.MaxFileSize; limit > 0 && body.Size > limit {
			return format.Refuse(FileTooLarge, "%s is %d bytes, and the limit for one file is %d", path.Base(body.Path), body.Size, limit).
				Suggest("Publish less --history, or raise --max-file-size if the host takes more.").
				With("size", body.Size).
				With("limit", limit)
		}
		adding += body.Size
	}
	if adding == 0 {
		return nil
	}
	if p.done.Stored, err = p.tip.storedBytes(ctx); err != nil {
		return err
	}
	p.done.Stored += adding
	if limit := p.options.MaxSiteSize; limit > 0 && p.done.Stored > limit {
		return format.Refuse(SiteFull, "the site would hold %d bytes of bodies, and --max-site-size is %d", p.done.Stored, limit).
			Suggest("Make room with `%s`.", p.tip.b.PruneCommand()).
			With("size", p.done.Stored).
			With("limit", limit)
	}
	return nil
}

// storedBytes adds up the ledgers, so that it costs no more as the bodies pile up.
func (t *Tip) storedBytes(ctx context.Context) (int64, error) {
	names, err := t.previewNames(ctx)
	if err != nil {
		return 0, err
	}
	names = append(names, "")
	if err := t.b.prefetch(ctx, []*Tip{t}, mapped(names, t.b.layout.Ledger)); err != nil {
		return 0, err
	}
	var total int64
	for _, name := range names {
		// A broken preview must not stop production.
		if l, err := t.ledger(ctx, name); err == nil {
			total += l.Bytes
		} else if format.Reason(err) == "" {
			return 0, err
		}
	}
	return total, nil
}

func mapped[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}
