package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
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
	if archive.repo.String() == b.repo.String() {
		return nil, format.Refuse(format.Usage, "--archive-to is the repository itself, which would then not shrink")
	}
	var done Compacted
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		homes, commits, err := tip.homes(ctx)
		if done = (Compacted{}); err != nil || commits < 2 {
			return nil, err
		}
		done.Commits = commits
		done.Archive = Archive{
			tip.Commit(),
			archive.repo.String(),
			fmt.Sprintf("%s-archive/%s-%s", b.name(), b.now().Format("2006-01-02"), format.Short(tip.Commit())),
		}
		c := commit{
			subject: fmt.Sprintf("Compact %d commits, archived as %s", commits, done.Archive.Branch),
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
		return []commit{c}, b.repo.CopyTo(ctx, archive.repo, tip.id, "refs/heads/"+done.Archive.Branch)
	})
	done.Written = written
	return &done, err
}

// homes returns the folder of every publication on the branch, since they share
// the one history, and the number of commits.
func (t *Tip) homes(ctx context.Context) (homes []string, commits int, err error) {
	found := map[string]bool{}
	if blob, err := t.blob(ctx, t.b.layout.Index("")); err != nil {
		return nil, 0, err
	} else if !blob.IsZero() {
		found[t.b.layout.Home] = true
	}
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return nil, 0, err
		}
		commits++
		if e, ours := eventOf(c); ours && e.Action != ActionCompact {
			found[e.Prefix] = true
		} else if ours {
			if err := t.b.tipOf(c).summarized(ctx, found); err != nil {
				return nil, 0, err
			}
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
	if b.layout.Home = home; home != t.b.layout.Home {
		b.layout.Root = ""
	}
	return &Tip{&b, t.id, t.tree}
}

// compaction returns the edit that saves one publication's log.
func (t *Tip) compaction(ctx context.Context, archive Archive) (edit, error) {
	if err := t.CheckUndamaged(ctx); err != nil {
		return edit{}, err
	}
	if repairs, err := t.planRestore(ctx, nil); err != nil {
		return edit{}, err
	} else if len(repairs) > 0 {
		return edit{}, format.Refuse(Damaged, "another tool has removed or changed files of the publication, and only the history still has them").
			Suggest("`efgit verify --history` lists them. Run `%s` first.", t.b.command("restore"))
	}
	summary, err := t.summarize(ctx, archive)
	return write(t.b.layout.Summary(), summary), err
}
