package gitlayout

import (
	"context"
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// Restored is what a restore put back.
type Restored struct {
	Written
	Entries   []Record // with no time or commit
	Bodies    []Body
	Withdrawn int // snapshots and seeds that only the mirror had withdrawn
}

// Restore puts back what other tools removed, rolled back or corrupted: each
// generation's newest entry, the bodies, the ledger and the previews. It takes them from
// the branch's history, and from mirror unless that is nil. It leaves the other tools' files alone.
//
// What either has withdrawn stays withdrawn, and is not put back.
func (b *Branch) Restore(ctx context.Context, mirror *Branch) (*Restored, error) {
	var mirrored *Tip
	if mirror != nil {
		var err error
		mirrored, err = mirror.Tip(ctx)
		if err != nil {
			return nil, err
		}
		if _, err := mirrored.Index(ctx, ""); err != nil {
			return nil, err
		}
	}
	return b.restore(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		commits, err := tip.planRestore(ctx, mirrored)
		if err != nil || len(commits) > 0 {
			return commits, err
		}
		if err := tip.CheckUndamaged(ctx); format.Reason(err) != Damaged {
			return nil, errors.Join(err, tip.checkHasPublication(ctx))
		}
		// Nothing can repair this damage, and without a commit of ours it would stop every later publication.
		return []commit{{subject: "Accept a loss that cannot be restored", event: event{Action: ActionRestore}}}, nil
	})
}

// NothingToRestore is the reason of a refusal to restore a branch whose history has no publication.
const NothingToRestore = "nothing-to-restore"

func (t *Tip) checkHasPublication(ctx context.Context) error {
	indexes, err := t.productionAndPreviews(ctx)
	if err != nil {
		return err
	}
	_, err = t.Index(ctx, "")
	if errors.Is(err, fs.ErrNotExist) && len(indexes) > 1 {
		return nil // it has only previews
	}
	if errors.Is(err, fs.ErrNotExist) || format.Reason(err) == index.Unreadable {
		return format.Refuse(NothingToRestore, "no commit of %s has a valid %s", t.b, t.b.layout.Index("")).
			Suggest("After a forced push, name a mirror or an old clone with --from-repo.")
	}
	return err
}

func (b *Branch) restore(ctx context.Context, plan change) (*Restored, error) {
	var done Restored
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		commits, err := plan(ctx, tip)
		done = Restored{}
		for _, c := range commits {
			done.Withdrawn += c.event.Withdrawn
			done.Bodies = append(done.Bodies, c.event.Added...)
			done.Entries = append(done.Entries, mapped(c.event.Entries, c.event.record)...)
		}
		return commits, err
	})
	done.Written = written
	return &done, err
}
