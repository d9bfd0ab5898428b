package produce

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// Witness returns a witness for any generation that the database holds. It reads up to the
// generation's own cut, and does not use of.Block. The limits are for the bodies that it reads.
func (db *Database) Witness(ctx context.Context, of AsOf, limits format.Limits) (*StateWitness, error) {
	s, err := db.stateOf(ctx, of, limits)
	if err != nil {
		return nil, err
	}
	if err := s.cutAt(ctx, finalThrough(s.cursor.LastToBlock, s.cursor.Config)); err != nil {
		return nil, err
	}
	return &StateWitness{Cut: s.cut, state: s}, nil
}

// A StateWitness compares published snapshots with one generation. Its methods may give [ErrMoved].
type StateWitness struct {
	Cut int64 // as far as it reads

	*state
	scanned atomic.Pointer[digest.Sum] // the state digest at the cut, once a snapshot has been written
}

// Judge implements [index.Witness].
func (w *StateWitness) Judge(ctx context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	var cuts []int64
	for _, r := range revisions {
		if r.Digest != "" {
			cuts = append(cuts, r.Cut)
		}
	}
	views, err := w.viewsAt(ctx, cuts)
	if err != nil {
		return nil, err
	}
	verdicts := make([]index.Verdict, len(revisions))
	for i, r := range revisions {
		ours, hash := views[r.Cut], r.BlockHash
		switch {
		case r.Digest == "":
			verdicts[i] = index.Unknown
		case ours.hasBlocks && hash != "" && hash != ours.takenAt.Hash:
			verdicts[i] = index.Differs
		case ours.unreadable != "":
			verdicts[i] = index.Unknown
		case ours.takenAt == format.Block{} || r.Digest != ours.sum.String():
			verdicts[i] = index.Differs
		default:
			verdicts[i] = index.Agrees
		}
	}
	return verdicts, nil
}

// Compare implements [index.Witness].
func (w *StateWitness) Compare(ctx context.Context, site index.Source, of index.Entry) error {
	entry := of.Snapshot
	if entry.TakenAt.Hash == "" || entry.Cut < entry.TakenAt.Number {
		return w.notCompared(entry, "the entry has no valid takenAt and cut")
	}
	views, err := w.viewsAt(ctx, []int64{entry.Cut})
	if err != nil {
		return err
	}
	ours := views[entry.Cut]
	body := verify.BodyOf(site, entry.Body, entry.ContentHash)
	if ours.hasBlocks && ours.takenAt != entry.TakenAt {
		return w.contradiction(ctx, entry, body, ours)
	}
	if ours.unreadable != "" {
		return w.notCompared(entry, ours.unreadable)
	}
	published := of.Digest
	if published == "" {
		published, err = verify.SnapshotDigest(ctx, body, w.options.Limits)
		if why := unsound(err); why != "" {
			return w.notCompared(entry, why)
		}
		if err != nil {
			return fmt.Errorf("cannot read %s, to compare it with the database: %w", entry.Body, err)
		}
	}
	if published == ours.sum.String() {
		return w.keepsHistory(ctx, body, entry.Floor, entry.TakenAt.Number)
	}
	return w.contradiction(ctx, entry, body, ours)
}

func (w *StateWitness) notCompared(entry index.Snapshot, why string) error {
	const problem = "the snapshot of generation %s at cut %d was not compared with the database: %s"
	return format.Refuse(index.NotCompared, problem, w.generation.Digest, entry.Cut, why).
		With("generation", w.generation.Digest).
		With("publishedCut", entry.Cut)
}

// unsound says what is wrong with a published body that could not be read. It returns ""
// if the error is no fault of the body, such as a failure of the host or a limit that can be raised.
func unsound(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "its body is missing"
	}
	refusal, refused := errors.AsType[*format.Refusal](err)
	if !refused || refusal.Reason == format.TooLarge {
		return ""
	}
	return fmt.Sprintf("its body is not sound (%v)", refusal)
}
