package verify

import (
	"context"
	"iter"
	"math"
	"sort"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

// RevisionDigest returns the digest of a revision's body, which is a snapshot or a seed.
func RevisionDigest(ctx context.Context, body Body, r index.Revision, limits format.Limits) (string, error) {
	all, err := readSteps(ctx, body, r.IsSeed(), limits)
	return all.digest(), err
}

// SnapshotDigest returns the state digest of a snapshot: that of the rows that are live at its cut.
func SnapshotDigest(ctx context.Context, body Body, limits format.Limits) (string, error) {
	all, err := readSteps(ctx, body, false, limits)
	return all.digest(), err
}

// CountVersions returns how many rows a snapshot has at one of its blocks, plus how many its later blocks write.
func CountVersions(ctx context.Context, body Body, from int64, limits format.Limits) (int64, error) {
	all, err := readSteps(ctx, body, false, limits)
	return all.at(math.MaxInt64).written - all.at(from).replaced, err
}

// A step is what a body comes to, up to and including one block.
type step struct {
	block     int64
	blockHash string
	sum       digest.Sum
	written   int64 // rows
	replaced  int64 // of those, how many have been written again or deleted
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

// digest returns "" if the body could not be read.
func (s steps) digest() string {
	if s == nil {
		return ""
	}
	return s.at(math.MaxInt64).sum.String()
}

func readSteps(ctx context.Context, body Body, isSeed bool, limits format.Limits) (steps, error) {
	all := steps{}
	add := all.addSnapshot
	if isSeed {
		add = all.addSeed
	}
	if err := add(ctx, body, limits); err != nil {
		return nil, err
	}
	// So far each step has only what its own block changed.
	for i := 1; i < len(all); i++ {
		all[i].sum = all[i].sum.Plus(all[i-1].sum)
		all[i].written += all[i-1].written
		all[i].replaced += all[i-1].replaced
	}
	return all, nil
}

// addSnapshot sorts the versions of a snapshot with history, to find the one that each replaces.
func (s *steps) addSnapshot(ctx context.Context, body Body, limits format.Limits) error {
	var history versions // a version's place is the number of its step, from 1
	defer history.close()
	var hasher digest.Hasher
	err := ReadSnapshot(ctx, body, limits, func(r *snapshot.Reader) error {
		hasHistory := r.Head.Floor != r.Head.TakenAt.Number
		return r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
			next := step{block: block.Number, blockHash: block.Hash}
			for change := range changes {
				v := version{place: uint64(len(*s) + 1), mark: hashMark(&hasher, change)}
				if v.isLive() {
					next.sum = next.sum.Plus(v.hash())
					next.written++
				}
				if !hasHistory {
					continue
				}
				if err := history.add(change, v); err != nil {
					return err
				}
			}
			*s = append(*s, next)
			return nil
		})
	})
	if err != nil {
		return err
	}
	return history.each(func(previous, v version) error {
		if previous.isLive() {
			replacing := &(*s)[v.place-1]
			replacing.sum = replacing.sum.Minus(previous.hash())
			replacing.replaced++
		}
		return nil
	})
}

func (s *steps) addSeed(ctx context.Context, body Body, limits format.Limits) error {
	var hasher digest.Hasher
	var last *step
	return SeedEvents(ctx, body, limits, func(event *seed.Event) error {
		if last == nil || last.block != event.BlockNumber {
			*s = append(*s, step{block: event.BlockNumber})
			last = &(*s)[len(*s)-1]
		}
		last.sum = last.sum.Plus(hasher.Event(event))
		return nil
	})
}
