package gitlayout

import (
	"context"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// UnknownGeneration is the reason of a refusal of a generation that an index does not have.
const UnknownGeneration = "unknown-generation"

// RolledBack is what a rollback or a release did.
type RolledBack struct {
	Written
	Generation string
	Entry      index.Snapshot // as the index now has it
}

// Rollback puts back the entry that a generation had at an earlier commit, with
// its body, and holds it there until [Branch.Release]. Both may be abbreviated.
func (b *Branch) Rollback(ctx context.Context, generation, to, note string) (*RolledBack, error) {
	var done RolledBack
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		l, err := tip.soundLedger(ctx)
		if err != nil {
			return nil, err
		}
		current, err := tip.generation(ctx, generation)
		if err != nil {
			return nil, err
		}
		then, err := tip.ancestor(ctx, to)
		if err != nil {
			return nil, err
		}
		wanted, err := then.generation(ctx, current.slot.digest)
		if err != nil {
			return nil, err
		}
		done.Generation, done.Entry = wanted.slot.digest, wanted.snapshot
		if _, held := l.Holds[done.Generation]; held && wanted == current {
			return nil, nil
		}
		l.Holds[done.Generation] = ledger.Hold{
			Commit: then.Commit(),
			Since:  b.now(),
			Note:   note,
			Entry:  wanted.snapshot,
		}
		return tip.planRollback(ctx, then, wanted, l, note)
	})
	done.Written = written
	return &done, err
}

func (t *Tip) planRollback(
	ctx context.Context,
	then *Tip,
	wanted entry,
	l *ledger.Ledger,
	note string,
) ([]commit, error) {
	if err := then.checkBody(ctx, "", wanted); err != nil {
		return nil, err
	}
	body, err := then.bodyOf(ctx, "", wanted)
	if err != nil {
		return nil, err
	}
	var files commit
	if blob, err := t.blob(ctx, body.path); err != nil {
		return nil, err
	} else if blob != body.blob {
		file, err := t.b.fileOf(ctx, body)
		if err != nil {
			return nil, err
		}
		if files.addBody(edit{path: body.path, blob: body.blob}, file.Size); blob.IsZero() {
			l.Bytes += file.Size
		}
	}
	files.edits = append(files.edits, t.b.writeLedger("", l))
	ix, err := t.Index(ctx, "")
	if err != nil {
		return nil, err
	}
	before := entriesOf(ix)
	wanted.setIn(ix)
	return t.b.finish(
		files,
		commit{event: event{Action: ActionRollback, Target: wanted.slot.digest, Note: note}},
		before,
		ix,
	), nil
}

// Release lets a generation that was rolled back be published again.
func (b *Branch) Release(ctx context.Context, generation, note string) (*RolledBack, error) {
	var done RolledBack
	written, err := b.amendLedger(ctx, func(tip *Tip, l *ledger.Ledger) (*commit, error) {
		current, err := tip.generation(ctx, generation)
		done.Generation, done.Entry = current.slot.digest, current.snapshot
		if _, held := l.Holds[done.Generation]; !held {
			return nil, err
		}
		delete(l.Holds, done.Generation)
		return &commit{
			subject: "Release " + format.Short(done.Generation),
			event:   event{Action: ActionRelease, Target: done.Generation, Note: note},
		}, nil
	})
	done.Written = written
	return &done, err
}

// generation finds production's entry by the start of its digest.
func (t *Tip) generation(ctx context.Context, start string) (entry, error) {
	if start = strings.ToLower(start); !isHex(start) {
		return entry{}, format.Refuse(
			format.Usage,
			"%q is not a generation's digest, or at least four digits of one",
			start,
		)
	}
	in, err := t.entries(ctx, "")
	if err != nil {
		return entry{}, err
	}
	digest, err := only(start, mapped(in.list, func(e entry) string { return e.fact().Generation }))
	if err == nil && digest == "" {
		err = format.Refuse(UnknownGeneration, "the index has no generation %s at commit %s", start, format.Short(t.Commit())).
			Suggest("`efgit log --generation %s` lists its publications.", start).
			With("generation", start)
	}
	return in.bySlot[slot{digest: digest}], err
}
