package review

import (
	"context"
	"net/url"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/verify"
	"github.com/efgit/efgit/web"
)

// A Job is one push of a preview.
type Job struct {
	Preview preview.ID
	Input   publish.Input
	Borrow  *Borrow             // takes the place of Input
	Repos   []gitlayout.Options // the first, which the comment is about, and then its mirrors
	Options gitlayout.PublishOptions
	Page    bool // add the page even if production has none
	Limits  format.Limits

	Against string // production's generation to compare with, as a label or the start of a digest
	BaseRef string // the branch that the pull request is to be merged into
	Comment bool
	SiteURL *url.URL // where production's index is served; nil for GitHub Pages' default
	AppURL  AppURL

	Warn, Note func(text string)
	Redact     func(text string) string // hides secrets in what is published
}

// A Borrow is a bundle that is previewed with no database, from what production has.
type Borrow struct {
	Bundle     []byte
	Stream     string
	WithBundle bool
}

// A Result is what became of a push.
type Result struct {
	Prepared publish.Prepared
	Targets  []publish.Target
	URL      string // of the preview's index, if the site's is known
	Fork     bool   // the push was denied to a fork's job, which is no failure

	CommentURL string
	CommentErr error  // the preview is published all the same
	Text       string // the comment's, if it is left to the caller to show
}

// Run publishes the preview with its comparison, and then tells the pull request.
// Its error is the input's. What went wrong at a repository is in that target.
func (j Job) Run(ctx context.Context) (*Result, error) {
	r := &run{Job: j}
	var err error
	if j.Borrow == nil {
		err = j.Input.Prepare(ctx, func(prepared publish.Prepared) error {
			r.Prepared, r.head = prepared, ledger.HeadOf(prepared.Offer)
			return r.publish(ctx)
		})
	} else {
		err = r.borrow(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &r.Result, r.tell(ctx)
}

// A run is a job at work.
type run struct {
	Job
	Result
	head *ledger.Head
	note note
}

func (r *run) borrow(ctx context.Context) error {
	if _, err := verify.Entities(ctx, r.Borrow.Bundle); err != nil {
		return err
	}
	stream, processor := r.Borrow.Stream, identity.Processor(r.Borrow.Bundle)
	if r.Borrow.WithBundle {
		r.Prepared.Offer.Bundles = []index.File{index.FileOf(index.BundleBody.Name(processor), r.Borrow.Bundle)}
	}
	r.head = &ledger.Head{Generation: identity.Generation(stream, processor), Stream: stream, Processor: processor}
	return r.publish(ctx)
}

func (r *run) publish(ctx context.Context) error {
	if r.head == nil {
		return format.Refuse(preview.NothingToPreview, "%s has no snapshot and no seed", r.Input.From)
	}
	head := Side{Generation: r.head.Generation, Stream: r.head.Stream, Processor: r.head.Processor}
	r.note = note{preview: r.Preview, comparison: &Comparison{Head: head, Why: productionUnreadable}}
	write := func(b *gitlayout.Branch) (*gitlayout.Publication, error) { return r.publishTo(ctx, b) }
	r.Targets = publish.ToBranches(ctx, r.Repos, r.Preview.Name, r.Options, write)
	return publish.Moved(r.Targets)
}

func (r *run) publishTo(ctx context.Context, b *gitlayout.Branch) (*gitlayout.Publication, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	r.URL, err = r.indexURL(b.Repo())
	if err != nil {
		return nil, err
	}
	baseline, err := r.compare(ctx, tip, r.note.comparison)
	if err != nil {
		return nil, err
	}
	push := preview.Push{ID: r.Preview, Offer: r.Prepared.Offer, Options: r.Options}
	push.Review = &preview.Review{Comparison: r.note.comparison.encode()}
	if side := r.note.comparison.Baseline; side != nil {
		push.Review.Baseline, push.Review.Entry = side.Generation, baseline
	}
	productionHasPage, err := web.Has(ctx, tip.Site(""))
	if err != nil {
		return nil, err
	}
	push.Offer.Page = page.For(r.Page || productionHasPage, nil)
	if r.Borrow != nil {
		push.Borrow = r.head
	}
	done, err := preview.Publish(ctx, b, push)
	if err == nil && r.Comment {
		r.describe(ctx, b, done)
	}
	return done, err
}
