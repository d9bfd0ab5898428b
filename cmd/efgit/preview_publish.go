package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/page"
	"github.com/efgit/efgit/internal/forge"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

type previewPublishCmd struct {
	previewFlags
	Source  string `group:"Preview" xor:"input" placeholder:"FILE" help:"The app's contracts, to preview -p with no database, from what production has."`
	Comment bool   `group:"Preview" help:"Keep one comment on the pull request up to date."`
	SiteURL webURL `group:"Preview" name:"site-url" placeholder:"URL" help:"Where production's index is served, for links (that of --wait-served, or the github.io address)."`
	AppURL  appURL `group:"Preview" name:"app-url" placeholder:"TEMPLATE" help:"The comment's link to the app. It may have {index}, {pr}, {name}, {generation}, {processor} and {commit}."`
	Against string `group:"Preview" placeholder:"GENERATION" help:"Compare with this generation of production, and not the newest."`
	publishFlags
}

func (previewPublishCmd) Help() string {
	return `It writes previews/pr-N/publication.json, and never touches production. Each processor adds its generation, and earlier ones stay. On a fork's pull request, whose token cannot push, it writes the difference to the job's summary and exits 0.

Example:

	efgit preview publish --pr 42 --db pr.db --repo origin --comment
	efgit preview publish --pr 42 -p dist/processor.js --source source.json --finality 12 --repo origin`
}

func (cmd *previewPublishCmd) Run(ctx context.Context, c *console) error {
	preview, err := cmd.preview()
	if err != nil {
		return err
	}
	switch {
	case len(cmd.repos()) == 0:
		return usagef("there is no default target: give --repo")
	case cmd.Comment && (preview.PR == 0 || preview.SourceRepo == ""):
		return usagef("--comment needs --pr, and outside CI --source-repo")
	}
	// The CI's own commit is a trial merge, which the pull request does not show.
	if pull, ok := forge.CurrentJob().PullRequest(); ok && pull.Number == preview.PR {
		cmd.SourceCommit = cmp.Or(cmd.SourceCommit, pull.Head.SHA)
	}
	r := &review{flags: cmd, c: c, preview: preview}
	var reports []*publishReport
	err = cmd.withCandidate(ctx, c, func(subject candidate) (err error) {
		reports, err = cmd.toBranches(ctx, c, subject.supply, r.deliverer(subject))
		return err
	})
	if err != nil {
		return err
	}
	for _, report := range reports {
		report.Preview, report.tool = preview.Name, "efgit preview"
	}
	if r.fork {
		return r.reportFork(reports[0])
	}
	return r.report(ctx, reports)
}

// A candidate is the generation that a run previews.
type candidate struct {
	supply
	generation, stream, processor string
	deliver                       deliverer
}

func (cmd *previewPublishCmd) withCandidate(ctx context.Context, c *console, use func(candidate) error) error {
	if strings.TrimSpace(cmd.DB+cmd.From) == "" {
		subject, err := cmd.borrow(ctx)
		if err != nil {
			return err
		}
		return use(subject)
	}
	return cmd.withSupply(ctx, c, cmd.limits(), func(s supply) error {
		subject := candidate{supply: s, deliver: (*gitlayout.Branch).Publish}
		for _, o := range s.offer.Snapshots {
			subject.generation, subject.stream, subject.processor = o.Generation, o.Entry.Stream, o.Entry.Processor
		}
		return use(subject)
	})
}

func (cmd *previewPublishCmd) borrow(ctx context.Context) (candidate, error) {
	code, err := readBundle(cmd.Processor)
	if err != nil {
		return candidate{}, err
	}
	if code == nil || cmd.Source == "" || cmd.Finality == nil && cmd.StreamConfig == "" {
		return candidate{}, usagef(
			"give --db or --from; or, since a bundle does not name its stream, -p with --source and --finality or --stream-config",
		)
	}
	app, err := configFlags{cmd.Finality, cmd.StreamConfig}.app(cmd.Source)
	if err != nil {
		return candidate{}, err
	}
	if _, err := verify.Entities(ctx, code); err != nil {
		return candidate{}, err
	}
	stream, processor := app.Stream(), identity.Processor(code)
	subject := candidate{generation: identity.Generation(stream, processor), stream: stream, processor: processor}
	if cmd.WithBundle {
		subject.offer.Bundles = []index.File{index.FileOf(index.BundleBody.Name(processor), code)}
	}
	subject.deliver = func(b *gitlayout.Branch, ctx context.Context, rest index.Offer, o gitlayout.PublishOptions) (*gitlayout.Publication, error) {
		return b.Borrow(ctx, stream, processor, rest, o)
	}
	return subject, nil
}

type supply struct {
	offer index.Offer
	plan  *produce.Plan
}

type deliverer func(*gitlayout.Branch, context.Context, index.Offer, gitlayout.PublishOptions) (*gitlayout.Publication, error)

func pageFor(asked bool, b *gitlayout.Branch) index.Page { return page.For(asked, b) }

func (f *offerFlags) withSupply(ctx context.Context, c *console, limits format.Limits, use func(supply) error) error {
	input, err := f.input(c, limits)
	if err != nil {
		return err
	}
	return input.Prepare(ctx, func(p publish.Prepared) error { return use(supply{p.Offer, p.Plan}) })
}

func (f *publishFlags) toBranches(
	ctx context.Context,
	c *console,
	s supply,
	deliver deliverer,
) ([]*publishReport, error) {
	repos, err := f.repoOptions(c)
	if err != nil {
		return nil, err
	}
	options := f.publishOptions(f.now())
	targets, err := publish.ToBranches(
		ctx,
		repos,
		options.MaxSiteSize,
		func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
			return deliver(b, ctx, s.offer, options)
		},
	)
	return newPublishReports(publish.Prepared{Offer: s.offer, Plan: s.plan}, targets, f.DryRun), err
}
