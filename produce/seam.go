package produce

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A seam is the store's own records of what it has taken away.
type seam struct {
	retainedFrom int64  // the floor of the last prune
	origin       int64  // the floor of the snapshot that the store was installed from
	reverts      string // how many there have been
}

// never stands for a height of which the seam has no record.
const never = math.MinInt64

func (s *state) readSeam(ctx context.Context) (seam, error) {
	records := seam{retainedFrom: never, origin: never}
	rows, err := s.db.allIfThere(ctx, `SELECT key, value FROM `+s.fixed("seam"))
	for _, row := range rows {
		key, value := string(row[0].Bytes), row[1].Bytes
		switch key {
		case "revertSequence":
			records.reverts = string(value)
		case "snapshotOrigin":
			records.origin = heightIn(value, "block")
		case "retentionEnforcement":
			records.retainedFrom = heightIn(value, "floor")
		}
	}
	return records, err
}

// heightIn reads a member of a record. To etherfold, a record that it cannot read is no record.
func heightIn(text []byte, member string) int64 {
	parsed, _ := jsjson.Parse(text, format.Limits{}.OrDefault().Depth)
	record, _ := parsed.(*jsjson.Object)
	height, ok := record.Get(member).(float64)
	if !ok || record.Get("format") != 1.0 || height < 0 {
		return never
	}
	return int64(math.Ceil(min(height, jsjson.MaxSafeInteger)))
}

// undisturbed runs read, and gives ErrMoved in place of its result if the indexer has
// changed anything at or below the cut since the cursor was read.
func (s *state) undisturbed(ctx context.Context, read func() error) error {
	return s.db.together(ctx, func() error {
		err := read()
		moved := s.unmoved(ctx)
		if err == nil || errors.Is(moved, ErrMoved) {
			return moved
		}
		return err
	})
}

func (s *state) unmoved(ctx context.Context) error {
	if s.generation.Slot == Canonical {
		now, err := s.db.canonical(ctx, s.generation.Indexer)
		if failure(err) {
			return err
		}
		if now.Digest != s.generation.Digest {
			return fmt.Errorf("%w: generation %s is no longer canonical", ErrMoved, s.generation.Digest)
		}
	}
	records, err := s.readSeam(ctx)
	if err != nil {
		return err
	}
	now, err := s.locate(ctx, records.retainedFrom)
	switch {
	case failure(err):
		return err
	case records.reverts != s.seam.reverts:
		// Its depth is not recorded, and the same blocks may have been applied again since.
		return fmt.Errorf("%w: the indexer reverted blocks", ErrMoved)
	case format.Reason(err) == HistoryNotRetained:
		return fmt.Errorf("%w: the indexer pruned versions that the snapshot needs", ErrMoved)
	case now != s.extent || records.origin != s.seam.origin:
		return fmt.Errorf("%w: the blocks at or below the cut are not the same", ErrMoved)
	}
	return nil
}

// failure reports whether err says that the database could not be read, rather than what it holds.
func failure(err error) bool {
	reason := format.Reason(err)
	return err != nil && (reason == "" || reason == InconsistentDatabase || reason == DatabaseBusy)
}
