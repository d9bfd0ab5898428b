package review

import (
	"context"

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
	Links   Links
	Forges  Forges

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

	Comment    string // its URL
	CommentErr error  // the preview is published all the same
	Text       string // the comment's, if it is left to the caller to show
}

// Run publishes the preview with its comparison, and then tells the pull request.
// Its error is the input's. What went wrong at a repository is in that target.
func (j Job) Run(ctx context.Context) (*Result, error) {
	var r *run
	publishAll := func(prepared publish.Prepared, head *ledger.Head) error {
		r = &run{Job: j, prepared: prepared, head: *head}
		r.result.Prepared = prepared
		write := func(b *gitlayout.Branch) (*gitlayout.Publication, error) { return r.publishTo(ctx, b) }
		r.result.Targets = publish.ToBranches(ctx, j.Repos, j.Preview.Name, j.Options, write)
		return publish.Moved(r.result.Targets)
	}
	if err := j.prepare(ctx, publishAll); err != nil {
		return nil, err
	}
	return &r.result, r.tell(ctx)
}

func (j Job) prepare(ctx context.Context, use func(publish.Prepared, *ledger.Head) error) error {
	if j.Borrow == nil {
		return j.Input.Prepare(ctx, func(prepared publish.Prepared) error {
			head := ledger.HeadOf(prepared.Offer)
			if head == nil {
				return format.Refuse(preview.NothingToPreview, "%s has no snapshot and no seed", j.Input.From)
			}
			return use(prepared, head)
		})
	}
	if _, err := verify.Entities(ctx, j.Borrow.Bundle); err != nil {
		return err
	}
	stream, processor := j.Borrow.Stream, identity.Processor(j.Borrow.Bundle)
	var prepared publish.Prepared
	if j.Borrow.WithBundle {
		prepared.Offer.Bundles = []index.File{index.FileOf(index.BundleBody.Name(processor), j.Borrow.Bundle)}
	}
	head := &ledger.Head{Generation: identity.Generation(stream, processor), Stream: stream, Processor: processor}
	return use(prepared, head)
}

// A run is a job whose input is prepared.
type run struct {
	Job
	prepared publish.Prepared
	head     ledger.Head

	comparison *Comparison
	note       *note // for the comment, after a push that succeeded
	result     Result
}

func (r *run) publishTo(ctx context.Context, b *gitlayout.Branch) (*gitlayout.Publication, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	r.result.URL, err = r.Links.index(b.Repo(), r.Repos[0], r.Preview.Name)
	if err != nil {
		return nil, err
	}
	push := preview.Push{ID: r.Preview, Offer: r.prepared.Offer, Options: r.Options}
	r.comparison, push.Review, err = r.compare(ctx, tip)
	if err != nil {
		return nil, err
	}
	productionHasPage, err := web.Has(ctx, tip.Site(""))
	if err != nil {
		return nil, err
	}
	push.Offer.Page = page.For(r.Page || productionHasPage, nil)
	if r.Borrow != nil {
		push.Borrow = &r.head
	}
	done, err := preview.Publish(ctx, b, push)
	if err == nil && r.Comment {
		r.note = r.noteAfter(ctx, b, done)
	}
	return done, err
}
