package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/forge"
	"github.com/efgit/efgit/web"
)

// A review is what one preview publish tells the pull request. It is of the first --repo.
type review struct {
	flags   *previewPublishCmd
	c       *console
	preview gitlayout.Preview

	url  string // of the preview's index, if the site's is known
	text string // the comment, if there is to be one
	fork bool   // the push was denied to a fork's job
}

// deliverer aims each delivery at the preview. The first also writes the review, while the database and the branch are open.
func (r *review) deliverer(subject candidate) deliverer {
	mirror := false
	return func(b *gitlayout.Branch, ctx context.Context, offer index.Offer, o gitlayout.PublishOptions) (*gitlayout.Publication, error) {
		first := !mirror
		mirror = true
		note := &previewNote{preview: r.preview, stream: subject.stream}
		tip, err := b.Tip(ctx)
		if err == nil && first {
			err = r.begin(ctx, b, tip, note)
		}
		var done *gitlayout.Publication
		if err == nil {
			done, err = r.deliver(ctx, b, tip, subject.deliver, offer, o)
		}
		if !first {
			return done, err
		}
		switch r.fork = deniedPush(err) && r.fromFork(ctx, b.Repo()); {
		case r.fork:
			r.compare(ctx, note, subject)
			r.text = note.markdown(forkNotice)
		case err == nil && r.flags.Comment:
			r.compare(ctx, note, subject)
			r.list(ctx, b, note, subject, done.Result)
			r.text = note.markdown("")
		}
		return done, err
	}
}

// deliver gives the preview the page if production has it.
func (r *review) deliver(
	ctx context.Context,
	b *gitlayout.Branch,
	tip *gitlayout.Tip,
	deliver deliverer,
	offer index.Offer,
	o gitlayout.PublishOptions,
) (*gitlayout.Publication, error) {
	hasPage, err := web.Has(ctx, tip.Site(""))
	if err != nil {
		return nil, err
	}
	offer.Page, o.Preview = pageFor(r.flags.Page || hasPage, nil), &r.preview
	return deliver(b, ctx, offer, o)
}

// begin makes the checks that must precede the write.
func (r *review) begin(ctx context.Context, b *gitlayout.Branch, tip *gitlayout.Tip, note *previewNote) (err error) {
	if site := r.flags.siteURL(b.Repo()); site != nil {
		r.url = previewURL(site, r.preview.Name)
	} else if strings.Contains(string(r.flags.AppURL), "{index}") {
		return usagef("--app-url has {index}, so give --site-url, the address at which the branch is served")
	}
	note.url = r.url
	note.production, err = baselineOf(ctx, tip, r.flags.Against)
	if format.Reason(err) == index.Unreadable && r.flags.Against == "" {
		r.c.warnf("production's %s", problemOf(err).Message)
		return nil
	}
	return err
}

// list gives the note the preview's generations as they are now, other runs' included.
func (r *review) list(
	ctx context.Context,
	b *gitlayout.Branch,
	note *previewNote,
	subject candidate,
	result *index.Result,
) {
	tip, err := b.Tip(ctx)
	var state gitlayout.PreviewState
	if err == nil {
		state, err = tip.Preview(ctx, r.preview.Name)
	}
	if err != nil {
		r.c.warnf("the comment lists this run's generation alone: %v", err)
	}
	note.generations, note.current = state.Generations, subject.generation
	note.app = r.flags.AppURL.fill(r.url, r.preview, subject, r.flags.writeOptions(r.c, "").SourceCommit)
	for _, m := range result.Snapshots {
		// A dry run's is not on the branch.
		if !slices.ContainsFunc(
			note.generations,
			func(g gitlayout.PreviewGeneration) bool { return g.Generation == m.Key },
		) {
			note.generations = append(
				note.generations,
				gitlayout.PreviewGeneration{
					Generation: m.Key,
					Entry:      m.Entry,
					Origin:     gitlayout.Origin{Size: m.Body.Size},
				},
			)
		}
	}
}

// deniedPush reports whether a host took the credential for too weak. It hides a private repository from one that may not read.
func deniedPush(err error) bool {
	return err != nil && slices.Contains([]string{"credentials", "forbidden", "no-repository"}, problemOf(err).Reason)
}

// fromFork believes the job's event, and without one asks the forge.
func (r *review) fromFork(ctx context.Context, dataRepo string) bool {
	if pull, ok := forge.CurrentJob().PullRequest(); ok {
		return pull.FromFork()
	}
	if r.preview.PR == 0 || r.preview.SourceRepo == "" {
		return false
	}
	client, err := r.flags.openForge(ctx, r.c, dataRepo, r.preview.SourceRepo)
	if err != nil {
		return false
	}
	pull, err := client.PullRequest(ctx, r.preview.PR)
	return err == nil && pull.FromFork()
}

const forkNotice = "Nothing was published: the pull request is from a fork, so its job has a read-only token and no secrets."

func (r *review) reportFork(report *publishReport) error {
	r.c.printf("%s\nthe host said: %s", forkNotice, report.Message)
	report.problem = problem{Outcome: string(index.Skipped), Reason: "fork", Message: forkNotice}
	if err := r.summarize(); err != nil {
		return err
	}
	return r.c.emit(report)
}

// summarize writes the text to the job's summary, or prints it if there is none.
func (r *review) summarize() error {
	written, err := forge.CurrentJob().Summarize(r.c.redact(r.text))
	if !written {
		r.print()
	}
	return err
}

func (r *review) print() {
	for line := range strings.SplitSeq(r.text, "\n") {
		r.c.printf("%s", line)
	}
}

// report comments, and then reports as publish does. A comment that fails leaves the outcome as it is, and adds its reason.
func (r *review) report(ctx context.Context, reports []*publishReport) error {
	first := reports[0]
	if first.result == nil {
		return r.flags.report(ctx, r.c, reports)
	}
	first.URL = r.url
	var failed problem
	if err := r.comment(ctx, first); err != nil {
		failed = problemOf(err)
		first.Reason, first.Message, first.Fix = failed.Reason, failed.Message, failed.Fix
	}
	err := r.flags.report(ctx, r.c, reports)
	if first.URL != "" {
		r.c.printf("url: %s", first.URL)
	}
	if first.Comment != "" {
		r.c.printf("comment: %s", first.Comment)
	}
	if failed.Reason != "" {
		r.c.explain(failed)
		return reported(exitFailed)
	}
	return err
}

// comment keeps the pull request's comment. Its topic is the index's path, so that each publication of a site has its own.
func (r *review) comment(ctx context.Context, report *publishReport) error {
	if !r.flags.Comment {
		return nil
	} else if r.flags.DryRun {
		r.print()
		return nil
	}
	client, err := r.flags.openForge(ctx, r.c, report.Repo, r.preview.SourceRepo)
	if err == nil {
		report.Comment, err = client.KeepComment(ctx, r.preview.PR, report.Index, r.c.redact(r.text))
	}
	if forge.Denied(err) && r.fromFork(ctx, report.Repo) {
		r.c.warnf("there is no comment: the pull request is from a fork, so its job has a read-only token")
		return r.summarize()
	} else if err != nil {
		return fmt.Errorf("the preview is on the branch, but its comment was not written: %w", err)
	}
	return nil
}
