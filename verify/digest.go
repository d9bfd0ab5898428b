package verify

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"math"
	"sort"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// RevisionDigest returns the digest of a revision's body, which is a snapshot or a seed.
func RevisionDigest(ctx context.Context, body Body, r index.Revision, limits format.Limits) (string, error) {
	if r.IsSeed() {
		return finalDigest(readSeedSteps(ctx, body, limits))
	}
	return SnapshotDigest(ctx, body, limits)
}

// SnapshotDigest returns the state digest of a snapshot: that of the rows that are live at its cut.
func SnapshotDigest(ctx context.Context, body Body, limits format.Limits) (string, error) {
	return finalDigest(readSnapshotSteps(ctx, body, limits))
}

func finalDigest(all steps, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return all.at(math.MaxInt64).sum.String(), nil
}

// A step is the digest of a body up to and including one block.
type step struct {
	block     int64
	blockHash string
	sum       digest.Sum
}

// steps are in the order of their blocks.
type steps []step

// at returns the last step at or below a block.
func (s steps) at(block int64) step {
	above := sort.Search(len(s), func(i int) bool { return s[i].block > block })
	if above == 0 {
		return step{}
	}
	return s[above-1]
}

// total turns what each block changed into the digest after it.
func (s steps) total() steps {
	for i := 1; i < len(s); i++ {
		s[i].sum = s[i].sum.Plus(s[i-1].sum)
	}
	return s
}

// A hashedChange is two words of an id's hash, a place in the document, and two words of the row's hash.
// A delete has zeros for the row's. The place is the block's above 32 bits of the change's own.
type hashedChange [5]uint64

// readSnapshotSteps sorts the changes of a snapshot with history on disk, to find the row that each replaces.
func readSnapshotSteps(ctx context.Context, body Body, limits format.Limits) (all steps, err error) {
	var sorter extsort.Sorter[hashedChange]
	defer sorter.Close()
	var hasher digest.Hasher
	err = body.readSnapshot(ctx, limits, func(r *snapshot.Reader) error {
		hasHistory := r.Head.Floor != r.Head.TakenAt.Number
		return r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
			next := step{block: block.Number, blockHash: block.Hash}
			place := uint64(len(all)) << 32
			for change := range changes {
				place++
				var row digest.Sum
				if !change.Delete {
					row = hasher.Row(change.Entity.Name, change.Row)
				}
				next.sum = next.sum.Plus(row)
				if !hasHistory {
					continue
				}
				id := hasher.Row(change.Entity.Name, change.Row[:len(change.Entity.ID)])
				if err := sorter.Add(hashedChange{id.High, id.Low, place, row.High, row.Low}); err != nil {
					return err
				}
			}
			all = append(all, next)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	var previous hashedChange
	err = sorter.Each(func(next hashedChange) error {
		if next[0] == previous[0] && next[1] == previous[1] {
			replacing := &all[next[2]>>32]
			replacing.sum = replacing.sum.Minus(digest.Sum{High: previous[3], Low: previous[4]})
		}
		previous = next
		return nil
	})
	return all.total(), err
}

func readSeedSteps(ctx context.Context, body Body, limits format.Limits) (all steps, err error) {
	var hasher digest.Hasher
	err = SeedEvents(ctx, body, limits, func(event *seed.Event) error {
		if len(all) == 0 || all[len(all)-1].block != event.BlockNumber {
			all = append(all, step{block: event.BlockNumber})
		}
		last := &all[len(all)-1]
		last.sum = last.sum.Plus(hasher.Event(event))
		return nil
	})
	return all.total(), err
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

// SeedEntry returns the entry that a seed had when it was published, from its revision and its body.
func SeedEntry(ctx context.Context, site Site, r index.Revision, limits format.Limits) (index.Entry, error) {
	entry := index.Seed{
		Stream:      r.Stream,
		Body:        r.Body,
		ContentHash: r.ContentHash,
		Coverage:    r.Coverage(),
		SavedAt:     format.Time(r.Time),
	}
	err := SeedEvents(ctx, BodyOf(site, r.Body, r.ContentHash), limits, func(*seed.Event) error {
		entry.Events++
		return nil
	})
	return index.Entry{Key: r.Stream, IsSeed: true, Seed: entry}, err
}
