package upkeep

import (
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// Compacted is what a compaction did.
type Compacted struct {
	Archive gitlayout.Archive `json:"archive,omitzero"`
	Commits int               `json:"commits"` // that were archived
}

// Compact replaces the branch's history with one commit of its current files, under
// a lease, after saving the whole history as a new branch of the archive's repository.
// A summary keeps the log as it was. A damaged branch is refused, since a restore needs its history.
func Compact(
	ctx context.Context, b, archive *gitlayout.Branch, audit Auditor,
) (done Compacted, w gitlayout.Written, err error) {
	if b.Git.SameAs(archive.Git.Repo) {
		return done, w, archiveIsSelf()
	}
	w, err = b.Apply(ctx, func(ctx context.Context, tip *gitlayout.Tip) ([]gitlayout.Commit, error) {
		done = Compacted{}
		if err := tip.CheckUndamaged(ctx); err != nil {
			return nil, err
		}
		homes, commits, err := homesOf(ctx, tip)
		if err == nil && len(homes) == 0 {
			_, err = tip.Index(ctx, "")
		}
		if err != nil || commits < 2 {
			return nil, err
		}
		name := fmt.Sprintf("%s-archive/%s-%s", b.Name(), b.Now().Format(time.DateOnly), format.Short(tip.Commit()))
		done = Compacted{gitlayout.Archive{Tip: tip.Commit(), Repo: archive.Repo(), Branch: name}, commits}
		c := gitlayout.Commit{
			Subject: fmt.Sprintf("Compact %d commits, archived as %s", commits, name),
			Event:   gitlayout.Event{Action: gitlayout.ActionCompact, Prefix: b.Layout.Home, Target: tip.Commit()},
		}
		for _, home := range homes {
			summary, err := summaryOf(ctx, tip.Under(home), done.Archive, audit)
			if err != nil {
				return nil, err
			}
			c.Edits = append(c.Edits, summary)
		}
		if b.Options.DryRun {
			return []gitlayout.Commit{c}, nil
		}
		return []gitlayout.Commit{c}, archiveTo(ctx, tip, archive, "refs/heads/"+name)
	})
	return done, w, err
}

func archiveIsSelf() error {
	return format.Refuse(format.Usage, "--archive-to is the repository itself, which would then not shrink")
}

// archiveTo copies the history to a new branch of the archive. No comparison of addresses can see
// through a redirect or a second name of a host, so it then looks for that branch in its own repository.
func archiveTo(ctx context.Context, tip *gitlayout.Tip, archive *gitlayout.Branch, ref string) error {
	repo := tip.Branch.Git
	before, err := repo.Ref(ctx, ref)
	if err != nil {
		return err
	}
	if !before.IsZero() {
		return format.Refuse(format.Usage, "the repository itself has the branch %s, so it would not shrink", ref).
			Suggest("Delete that branch, and give --archive-to another repository.")
	}
	if err := repo.CopyTo(ctx, archive.Git.Repo, tip.Git.ID, ref); err != nil {
		return err
	}
	after, err := repo.Ref(ctx, ref)
	if err != nil || after.IsZero() {
		return err
	}
	if err := archive.Git.Push(ctx, gitwire.Update{Ref: ref, Old: tip.Git.ID}, nil); err != nil {
		const problem = "--archive-to is the repository itself, and its new branch %s could not be deleted: %w"
		return fmt.Errorf(problem, ref, err)
	}
	return archiveIsSelf()
}

// summaryOf returns the edit that saves one publication's log.
func summaryOf(ctx context.Context, tip *gitlayout.Tip, to gitlayout.Archive, audit Auditor) (gittree.Edit, error) {
	if err := tip.CheckUndamaged(ctx); err != nil {
		return gittree.Edit{}, err
	}
	repairs, err := restorer{tip: tip}.planRepairs(ctx, audit)
	if err != nil {
		return gittree.Edit{}, err
	}
	if len(repairs) > 0 {
		return gittree.Edit{}, format.Refuse(gitlayout.Damaged,
			"another tool has removed or changed files of the publication, and only the history still has them").
			Suggest("`efgit verify --history` lists them. Run `%s` first.", tip.Branch.Command("restore"))
	}
	summary, err := tip.Summarize(ctx, to)
	if err != nil {
		return gittree.Edit{}, err
	}
	return gitlayout.Write(tip.Branch.Layout.Summary(), summary)
}
