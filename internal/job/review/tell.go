package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/actions"
	"github.com/efgit/efgit/internal/tool/forge"
)

// Fork means that a preview was skipped because its job may not push, as with a fork's pull request.
const Fork = "fork"

// ForkNotice says why a fork's job published nothing.
const ForkNotice = "Nothing was published: the pull request is from a fork, " +
	"so its job has a read-only token and no secrets."

// tell writes the comment, or the summary of a fork's job. A comment that fails is in the result.
func (r *run) tell(ctx context.Context) error {
	first := r.Targets[0]
	data := r.Repos[0]
	data.Repo = first.Repo // the URL, where a remote's name was given
	if isDeniedPush(first.Err) && r.isFromFork(ctx, data) {
		r.Fork = true
		return r.summarize(r.note.markdown(ForkNotice))
	}
	if first.Err != nil || !r.Comment {
		return nil //nolint:nilerr // the target has its error
	}
	text := r.note.markdown("")
	if data.DryRun {
		r.Text = text
		return nil
	}
	client, err := openForge(ctx, r.Preview.SourceRepo, data)
	if err == nil {
		// The topic is the index's path, so that each publication of a site has its own comment.
		r.CommentURL, err = client.KeepComment(ctx, r.Preview.PR, first.Value.Index, r.Redact(text))
	}
	if forge.Denied(err) && r.isFromFork(ctx, data) {
		r.Warn("there is no comment: the pull request is from a fork, so its job has a read-only token")
		r.CommentErr = r.summarize(text)
	} else if err != nil {
		r.CommentErr = fmt.Errorf("the preview is on the branch, but its comment was not written: %w", err)
	}
	return nil
}

// describe adds to the note the preview as the branch has it after a push, with what other runs have published.
func (r *run) describe(ctx context.Context, b *gitlayout.Branch, done *gitlayout.Publication) {
	n := &r.note
	n.warnings, n.url, n.app = done.Warnings, r.URL, r.appLink()
	tip, err := b.Tip(ctx)
	if err == nil {
		n.state, err = preview.Read(ctx, tip, r.Preview.Name)
	}
	// A skipped push leaves the earlier comparison on the branch, where the page and `efgit diff` read it.
	if err == nil && done.Outcome == index.Skipped {
		var earlier *Comparison
		earlier, err = LoadComparison(ctx, tip.Site(r.Preview.Name), r.Limits)
		n.comparison = cmp.Or(earlier, n.comparison)
	}
	if err != nil {
		r.Warn("the comment describes this run alone: " + err.Error())
	}
	// A dry run's generation is not on the branch.
	for _, merged := range done.Snapshots {
		isMerged := func(g preview.Generation) bool { return g.Generation == merged.Key }
		if !slices.ContainsFunc(n.state.Generations, isMerged) {
			generation := preview.Generation{Generation: merged.Key, Entry: merged.Entry}
			generation.Size = merged.Body.Size
			n.state.Generations = append(n.state.Generations, generation)
		}
	}
}

// summarize writes a text to the job's summary, or leaves it in the result if there is none.
func (r *run) summarize(text string) error {
	written, err := actions.Summarize(r.Redact(text))
	if !written {
		r.Text = text
	}
	return err
}

// isDeniedPush reports whether a host took the credential for too weak.
// A host says that a private repository does not exist to one who may not read it.
func isDeniedPush(err error) bool {
	denials := []string{"credentials", "forbidden", "no-repository"}
	return err != nil && slices.Contains(denials, format.Explain(err).Reason)
}

// isFromFork believes the job's event, and without one asks the forge.
func (r *run) isFromFork(ctx context.Context, data gitlayout.Options) bool {
	if pull, ok := forge.CurrentJob().PullRequest(); ok {
		return pull.FromFork()
	}
	if r.Preview.PR == 0 || r.Preview.SourceRepo == "" {
		return false
	}
	client, err := openForge(ctx, r.Preview.SourceRepo, data)
	if err != nil {
		return false
	}
	pull, err := client.PullRequest(ctx, r.Preview.PR)
	return err == nil && pull.FromFork()
}
