package main

import (
	"context"
	"net/url"
	"strings"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/layout"
)

type previewPublishCmd struct {
	previewFlags
	Source  string `group:"Preview" xor:"input" placeholder:"FILE" help:"The app's contracts, to preview -p from what production has."`
	Comment bool   `group:"Preview" help:"Keep one comment on the pull request up to date."`
	Against string `group:"Preview" placeholder:"GENERATION" help:"Production's generation or label to compare with."`

	SiteURL review.WebURL `group:"Preview" name:"site-url" placeholder:"URL" help:"Where production's index is served, for links."`
	AppURL  review.AppURL `group:"Preview" name:"app-url" placeholder:"TEMPLATE" help:"The comment's link to the pull request's own app."`
	publishFlags
}

func (previewPublishCmd) Help() string {
	return `It writes previews/pr-N/publication.json with its difference from production, and never touches production.
Each processor adds its generation, and earlier ones stay.
On a fork's pull request, whose token cannot push, it writes the difference to the job's summary and exits 0.

--app-url may have {index}, {pr}, {name}, {generation}, {processor} and {commit}.
The app there must be the pull request's build, since production's app has the old bundle.

Example:

	efgit preview publish --pr 42 --db pr.db --repo origin --comment
	efgit preview publish --pr 42 -p dist/processor.js --source source.json --finality 12 --repo origin`
}

func (cmd *previewPublishCmd) Run(ctx context.Context, c *console) error {
	job, err := cmd.job(c)
	if err != nil {
		return err
	}
	result, err := job.Run(ctx)
	if err != nil {
		return err
	}
	reports := newPublishReports(result.Prepared, result.Targets, cmd.DryRun)
	for _, report := range reports {
		report.Preview = job.Preview.Name
	}
	if result.Fork {
		return reportFork(c, reports[0], result.Text)
	}
	return cmd.reportPreview(ctx, c, reports, result)
}

func (cmd *previewPublishCmd) job(c *console) (review.Job, error) {
	preview, err := cmd.preview()
	if err != nil {
		return review.Job{}, err
	}
	if err := layout.CheckNewPreviewName(preview.Name); err != nil {
		return review.Job{}, err
	}
	repos, err := cmd.repoOptions(c)
	if err != nil {
		return review.Job{}, err
	}
	if cmd.Comment && (preview.PR == 0 || preview.SourceRepo == "") {
		return review.Job{}, usagef("--comment needs --pr, and outside CI --source-repo")
	}
	job := review.Job{
		Preview: preview,
		Repos:   repos,
		Options: cmd.publishOptions(cmd.now()),
		Page:    cmd.Page,
		Limits:  cmd.limits(),
		Against: cmd.Against,
		BaseRef: variable("GITHUB_BASE_REF"),
		Comment: cmd.Comment,
		SiteURL: cmd.siteURL(),
		AppURL:  cmd.AppURL,
		Warn:    c.warn,
		Note:    func(text string) { c.notef("%s", text) },
		Redact:  c.redact,
	}
	if strings.TrimSpace(cmd.DB+cmd.From) == "" {
		job.Borrow, err = cmd.borrow(c)
	} else {
		job.Input, err = cmd.input(c, cmd.limits())
	}
	return job, err
}

func (cmd *previewPublishCmd) siteURL() *url.URL {
	if cmd.SiteURL.URL != nil || len(cmd.Served) == 0 {
		return cmd.SiteURL.URL
	}
	awaited, _ := url.Parse(cmd.Served[0]) // Validate has checked it
	return awaited
}

func (cmd *previewPublishCmd) borrow(c *console) (*review.Borrow, error) {
	code, err := readBundle(cmd.Processor)
	if err != nil {
		return nil, err
	}
	if code == nil || cmd.Source == "" || cmd.Finality == nil && cmd.StreamConfig == "" {
		return nil, usagef("give --db or --from; or, since a bundle does not name its stream, " +
			"-p with --source and --finality or --stream-config")
	}
	app, err := configFlags{cmd.Finality, cmd.StreamConfig}.loadApp(c, cmd.Source)
	if err != nil {
		return nil, err
	}
	return &review.Borrow{Bundle: code, Stream: app.Stream(), WithBundle: cmd.WithBundle}, nil
}

func reportFork(c *console, report *publishReport, text string) error {
	c.printf("%s\nthe host said: %s", review.ForkNotice, report.Message)
	printLines(c, text)
	report.problem = problem{Outcome: string(index.Skipped), Reason: review.Fork, Message: review.ForkNotice}
	return c.emit(report)
}

// reportPreview reports as publish does. A comment that failed leaves the outcome as it is, and adds its reason.
func (cmd *previewPublishCmd) reportPreview(
	ctx context.Context, c *console, reports []*publishReport, result *review.Result,
) error {
	first := reports[0]
	if first.result != nil {
		first.URL, first.Comment = result.URL, result.CommentURL
	}
	var failed problem
	if result.CommentErr != nil {
		failed = problemOf(result.CommentErr)
		first.Reason, first.Message, first.Fix = failed.Reason, failed.Message, failed.Fix
	}
	printLines(c, result.Text)
	err := cmd.report(ctx, c, reports)
	if first.URL != "" {
		c.printf("url: %s", first.URL)
	}
	if first.Comment != "" {
		c.printf("comment: %s", first.Comment)
	}
	if result.CommentErr != nil {
		c.explain(failed)
		return reported(exitFailed)
	}
	return err
}

func printLines(c *console, text string) {
	for line := range strings.Lines(text) {
		c.printf("%s", strings.TrimSuffix(line, "\n"))
	}
}
