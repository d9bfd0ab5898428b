package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// Compacted is what a compaction did.
type Compacted struct {
	Written
	Archive Archive
	Commits int // that were archived
}

// Compact replaces the branch's history with one commit of its current files, under
// a lease, after saving the whole history as a new branch of the archive's repository.
// A summary keeps the log as it was. A damaged branch is refused, since a restore needs its history.
func (b *Branch) Compact(ctx context.Context, archive *Branch) (*Compacted, error) {
	if b.repo.SameAs(archive.repo) {
		return nil, archiveIsSelf()
	}
	var done Compacted
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		done = Compacted{}
		homes, commits, err := tip.homes(ctx)
		if err != nil || commits < 2 {
			return nil, err
		}
		name := fmt.Sprintf("%s-archive/%s-%s", b.name(), b.now().Format(time.DateOnly), format.Short(tip.Commit()))
		done.Archive = Archive{Tip: tip.Commit(), Repo: archive.repo.String(), Branch: name}
		done.Commits = commits
		c := commit{
			subject: fmt.Sprintf("Compact %d commits, archived as %s", commits, name),
			event:   event{Action: ActionCompact, Target: tip.Commit()},
		}
		for _, home := range homes {
			summary, err := tip.movedTo(home).compaction(ctx, done.Archive)
			if err != nil {
				return nil, err
			}
			c.edits = append(c.edits, summary)
		}
		if b.options.DryRun {
			return []commit{c}, nil
		}
		return []commit{c}, tip.archiveTo(ctx, archive, "refs/heads/"+name)
	})
	done.Written = written
	return &done, err
}

func archiveIsSelf() error {
	return format.Refuse(format.Usage, "--archive-to is the repository itself, which would then not shrink")
}

// archiveTo copies the history to a new branch of the archive. No comparison of addresses can see
// through a redirect or a second name of a host, so it then looks for that branch in its own repository.
func (t *Tip) archiveTo(ctx context.Context, archive *Branch, ref string) error {
	before, err := t.b.repo.Ref(ctx, ref)
	if err != nil {
		return err
	}
	if !before.IsZero() {
		return format.Refuse(format.Usage, "the repository itself has the branch %s, so it would not shrink", ref).
			Suggest("Delete that branch, and give --archive-to another repository.")
	}
	if err := t.b.repo.CopyTo(ctx, archive.repo, t.id, ref); err != nil {
		return err
	}
	after, err := t.b.repo.Ref(ctx, ref)
	if err != nil || after.IsZero() {
		return err
	}
	if err := archive.repo.Push(ctx, gitwire.Update{Ref: ref, Old: t.id}, nil); err != nil {
		const problem = "--archive-to is the repository itself, and its new branch %s could not be deleted: %w"
		return fmt.Errorf(problem, ref, err)
	}
	return archiveIsSelf()
}

// homes returns the folder of every publication on the branch, since they share
// the one history, and the number of commits.
func (t *Tip) homes(ctx context.Context) (homes []string, commits int, err error) {
	found := map[string]bool{}
	blob, err := t.blob(ctx, t.b.layout.Index(""))
	if err != nil {
		return nil, 0, err
	}
	if !blob.IsZero() {
		found[t.b.layout.Home] = true
	}
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return nil, 0, err
		}
		commits++
		e, ours := eventOf(c)
		if e.Action == ActionCompact {
			if err := t.b.tipOf(c).summarized(ctx, found); err != nil {
				return nil, 0, err
			}
		} else if ours {
			found[e.Prefix] = true
		}
	}
	if len(found) == 0 {
		return nil, 0, t.notThere(t.b.layout.Index(""))
	}
	return slices.Sorted(maps.Keys(found)), commits, nil
}

// summarized adds each folder that has a summary.
func (t *Tip) summarized(ctx context.Context, homes map[string]bool) error {
	files, err := t.files(ctx, "")
	for _, f := range files {
		if dir, name := splitPath(f.path); name == layout.SummaryName {
			homes[dir] = true
		}
	}
	return err
}

// movedTo returns the same commit as the publication in another folder sees it.
func (t *Tip) movedTo(home string) *Tip {
	b := *t.b
	if home != t.b.layout.Home {
		// Which folder is served is unknown there, so the whole branch is taken to be.
		b.layout = layout.Layout{Home: home}
	}
	return &Tip{&b, t.id, t.tree}
}

// compaction returns the edit that saves one publication's log.
func (t *Tip) compaction(ctx context.Context, archive Archive) (edit, error) {
	if err := t.CheckUndamaged(ctx); err != nil {
		return edit{}, err
	}
	repairs, err := t.planRestore(ctx, nil)
	if err != nil {
		return edit{}, err
	}
	if len(repairs) > 0 {
		return edit{}, format.Refuse(Damaged,
			"another tool has removed or changed files of the publication, and only the history still has them").
			Suggest("`efgit verify --history` lists them. Run `%s` first.", t.b.Command("restore"))
	}
	summary, err := t.summarize(ctx, archive)
	return write(t.b.layout.Summary(), summary), err
}
