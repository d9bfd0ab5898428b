package verify

import (
	"context"
	"encoding/json"
	"io"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// SnapshotDigest returns the state digest of a snapshot: that of the rows that are live at its cut.
func SnapshotDigest(ctx context.Context, body Body, limits format.Limits) (string, error) {
	var sum digest.Sum
	err := body.readSnapshot(ctx, limits, func(r *snapshot.Reader) (err error) {
		if r.Head.Floor == r.Head.TakenAt.Number {
			sum, err = sumOfFloor(r)
		} else {
			sum, err = sumOfHistory(r)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return sum.String(), nil
}

// sumOfFloor adds up the rows of a snapshot that has one block.
func sumOfFloor(r *snapshot.Reader) (sum digest.Sum, err error) {
	var hasher digest.Hasher
	err = r.Replay(func(_ format.Block, changes iter.Seq[snapshot.Change]) error {
		for change := range changes {
			sum = sum.Plus(hasher.Row(change.Entity.Name, change.Row))
		}
		return nil
	})
	return sum, err
}

// A hashedChange is two words of an id's hash, a place in the document, and two words of the row's hash.
// A delete has zeros for the row's.
type hashedChange [5]uint64

// sumOfHistory adds up the last change of each id. It sorts the changes on disk to find those.
func sumOfHistory(r *snapshot.Reader) (sum digest.Sum, err error) {
	var sorter extsort.Sorter[hashedChange]
	defer sorter.Close()
	var hasher digest.Hasher
	var place uint64
	err = r.Replay(func(_ format.Block, changes iter.Seq[snapshot.Change]) error {
		for change := range changes {
			place++
			id := hasher.Row(change.Entity.Name, change.Row[:len(change.Entity.ID)])
			var row digest.Sum
			if !change.Delete {
				row = hasher.Row(change.Entity.Name, change.Row)
			}
			if err := sorter.Add(hashedChange{id.High, id.Low, place, row.High, row.Low}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return sum, err
	}
	var previous hashedChange
	err = sorter.Each(func(next hashedChange) error {
		if next[0] == previous[0] && next[1] == previous[1] {
			sum = sum.Minus(digest.Sum{High: previous[3], Low: previous[4]})
		}
		sum = sum.Plus(digest.Sum{High: next[3], Low: next[4]})
		previous = next
		return nil
	})
	return sum, err
}

// SeedDigest returns the digest of a seed's events.
func SeedDigest(ctx context.Context, body Body, limits format.Limits) (string, error) {
	var sum digest.Sum
	var hasher digest.Hasher
	err := SeedEvents(ctx, body, limits, func(event *seed.Event) error {
		sum = sum.Plus(hasher.Event(event))
		return nil
	})
	if err != nil {
		return "", err
	}
	return sum.String(), nil
}

// SeedEvents checks a seed's hash and labels, and then calls visit for each of its events.
func SeedEvents(ctx context.Context, body Body, limits format.Limits, visit func(*seed.Event) error) error {
	spooled, err := spoolOf(ctx, body, limits, true)
	if err != nil {
		return err
	}
	defer spooled.close()
	head, err := spooled.head(ctx, limits)
	if err != nil {
		return err
	}
	count := 0
	decode := func(text json.RawMessage, _ float64) error {
		count++
		var event seed.Event
		if err := json.Unmarshal(text, &event); err != nil {
			return format.Refuse(seed.Incoherent, "event %d is not a log: %v", count, err)
		}
		return visit(&event)
	}
	return spooled.again(ctx, limits, func(content io.Reader, limits format.Limits) error {
		return head.Each(content, limits, decode)
	})
}
