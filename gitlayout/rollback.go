package gitlayout

import (
	"context"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// RolledBack is what a rollback or a release did.
type RolledBack struct {
	Written
	Generation string
	Entry      index.Snapshot // as the index now has it

	WithdrawnSnapshots int
	WithdrawnSeeds     int
}

// RollbackOptions are the choices of a rollback or a release. Each may be zero.
type RollbackOptions struct {
	Note string // for the log
	// Page returns the files, relative to the index, that show the act on the site's page.
	Page func(ctx context.Context, site index.Site, generation string, cut int64) ([]index.File, error)
}

// Rollback is [Branch.GoodState] followed by [Branch.RollbackTo].
func (b *Branch) Rollback(ctx context.Context, generation, to, note string) (*RolledBack, error) {
	good, err := b.GoodState(ctx, generation, to)
	if err != nil {
		return &RolledBack{}, err
	}
	return b.RollbackTo(ctx, good, RollbackOptions{Note: note})
}

// RollbackTo gives a generation the entry of a good state, which may come from a branch that this one mirrors.
// It withdraws the generation's later snapshots and the stream's later seeds.
// The generation is held there until [Branch.Release], or a publication that corrects it.
func (b *Branch) RollbackTo(ctx context.Context, good *GoodState, o RollbackOptions) (*RolledBack, error) {
	done := &RolledBack{Generation: good.Generation(), Entry: good.snapshot.snapshot}
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		d, err := tip.draft(ctx, "")
		if err != nil {
			return nil, err
		}
		if err := d.rollBack(ctx, good, done); err != nil {
			return nil, err
		}
		if d.ledger.Holds[done.Generation].Entry != done.Entry {
			hold := ledger.Hold{Commit: good.at.Commit(), Since: b.now(), Note: o.Note, Entry: done.Entry}
			d.ledger.Holds[done.Generation] = hold
		}
		withdrawn := done.WithdrawnSnapshots + done.WithdrawnSeeds
		return d.commitsWithPage(ctx, event{Action: ActionRollback, Target: done.Generation, Withdrawn: withdrawn}, o)
	})
	done.Written = written
	return done, err
}

func (d *draft) rollBack(ctx context.Context, good *GoodState, done *RolledBack) error {
	past, err := d.tip.pastEntries(ctx, good.snapshot.slot, good.seedSlot())
	if err != nil {
		return err
	}
	done.WithdrawnSnapshots, err = d.withdrawAfter(ctx, good, past[good.snapshot.slot])
	if err != nil {
		return err
	}
	done.WithdrawnSeeds, err = d.withdrawAfter(ctx, good, past[good.seedSlot()])
	if err != nil {
		return err
	}

	restored := []entry{good.snapshot}
	if d.mayRestoreSeed(good) {
		restored = append(restored, *good.seed)
	}
	for _, e := range restored {
		d.ledger.Reinstate(d.list, e.slot.digest, e.contentHash())
		if err := d.putBack(ctx, good.at, e, good.digestOf(e)); err != nil {
			return err
		}
	}
	if err := d.noteNewest(ctx, good.Generation(), past[good.snapshot.slot]); err != nil {
		return err
	}
	return d.replaceWithdrawnSeed(ctx, good.seedSlot(), past[good.seedSlot()])
}

// mayRestoreSeed is false for a seed that another generation's rollback has withdrawn.
// That one comes back only with a snapshot that was withdrawn too, which undoes a rollback.
func (d *draft) mayRestoreSeed(good *GoodState) bool {
	if _, hasSeed := d.entry(good.seedSlot()); !hasSeed || good.seed == nil {
		return false
	}
	return !d.list[good.seed.contentHash()] || d.list[good.snapshot.contentHash()]
}

func (d *draft) withdrawAfter(ctx context.Context, good *GoodState, past []pastEntry) (count int, err error) {
	var later []pastEntry
	for _, p := range past {
		if good.precedes(p, d.tip.b) {
			later = append(later, p)
		}
	}
	added, err := d.withdraw(ctx, later)
	return len(added), err
}

// commitsWithPage is commits for a rollback or a release, which the page shows unless nothing has changed.
func (d *draft) commitsWithPage(ctx context.Context, final event, o RollbackOptions) ([]commit, error) {
	final.Note = o.Note
	commits := d.commits(final)
	if len(commits) == 0 || o.Page == nil {
		return commits, nil
	}
	entry, _ := d.index.Snapshot(final.Target)
	files, err := o.Page(ctx, d.tip.Site(""), final.Target, entry.Cut)
	if err != nil {
		return nil, err
	}
	d.addFiles(files)
	return d.commits(final), nil
}

// Release lets a generation that was rolled back be published again. What was withdrawn stays so.
func (b *Branch) Release(ctx context.Context, generation, note string) (*RolledBack, error) {
	return b.ReleaseWith(ctx, generation, RollbackOptions{Note: note})
}

// ReleaseWith is [Branch.Release] with all of its options.
func (b *Branch) ReleaseWith(ctx context.Context, generation string, o RollbackOptions) (*RolledBack, error) {
	done := new(RolledBack)
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		d, err := tip.draft(ctx, "")
		if err != nil {
			return nil, err
		}
		current, err := tip.generation(ctx, generation)
		if err != nil {
			return nil, err
		}
		done.Generation, done.Entry = current.slot.digest, current.snapshot
		delete(d.ledger.Holds, done.Generation)
		return d.commitsWithPage(ctx, event{Action: ActionRelease, Target: done.Generation}, o)
	})
	done.Written = written
	return done, err
}
