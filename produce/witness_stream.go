package produce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/verify"
)

// StreamWitness returns a witness for a stream. The indexer may be empty, for any that has a generation
// on that stream. If the database does not store the stream, the witness compares nothing, and says so.
func (db *Database) StreamWitness(
	ctx context.Context,
	indexer, digest string,
	limits format.Limits,
) (index.Witness, error) {
	generations, err := db.Generations(ctx)
	if err != nil {
		return nil, err
	}
	for _, g := range generations {
		if indexer == "" && g.Stream == digest {
			indexer = g.Indexer
		}
	}
	return &stream{db: db, indexer: indexer, digest: digest, options: Options{Limits: limits}}, nil
}

// A reach is the blocks in which a stream's stored logs are complete and final. It is nil if there are no such logs.
type reach index.Coverage

func (s *stream) reach(ctx context.Context) (*reach, error) {
	stored, err := s.coverage(ctx)
	if stored == nil {
		return nil, err
	}
	err = s.checkTable(ctx)
	switch {
	case format.Reason(err) == NoStoredStream:
		return nil, nil //nolint:nilnil // a stream need not be stored
	case s.cut != nil:
		return &reach{FromBlock: stored.startBlock, ToBlock: min(stored.lastToBlock, *s.cut)}, err
	}
	return &reach{FromBlock: stored.startBlock, ToBlock: finalThrough(stored.lastToBlock, stored.config)}, err
}

// partOf returns the blocks of a published seed that can be compared, or says why none can.
func (r *reach) partOf(published index.Coverage) (blocks index.Coverage, whyNone string) {
	switch {
	case r == nil:
		return blocks, "the database does not store that stream"
	case published.ToBlock > r.ToBlock:
		return blocks, fmt.Sprintf("the database's logs are final only through block %d", r.ToBlock)
	case published.ToBlock < max(r.FromBlock, published.FromBlock):
		return blocks, fmt.Sprintf("the database's logs start at block %d", r.FromBlock)
	}
	return index.Coverage{FromBlock: max(r.FromBlock, published.FromBlock), ToBlock: published.ToBlock}, ""
}

func (s *stream) Judge(ctx context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	ours, err := s.reach(ctx)
	if err != nil {
		return nil, err
	}
	parts := map[int]index.Coverage{}
	var heights []int64
	for i, r := range revisions {
		if blocks, whyNone := ours.partOf(r.Coverage()); r.Digest != "" && whyNone == "" {
			parts[i] = blocks
			heights = append(heights, blocks.FromBlock-1, blocks.ToBlock)
		}
	}
	through, err := s.digestsThrough(ctx, heights)
	if err != nil {
		return nil, err
	}
	verdicts := make([]index.Verdict, len(revisions))
	for i, blocks := range parts {
		if sum := through[blocks.ToBlock].Minus(through[blocks.FromBlock-1]); sum.String() == revisions[i].Digest {
			verdicts[i] = index.Agrees
		} else if blocks == revisions[i].Coverage() {
			// Otherwise the difference may lie in blocks that the database does not reach back to.
			verdicts[i] = index.Differs
		}
	}
	return verdicts, nil
}

// digestsThrough returns a running digest of the events at each height, so that two differ by the events between them.
// It makes one pass, unless the plan's seed has been made and its trail is long enough.
func (s *stream) digestsThrough(ctx context.Context, heights []int64) (map[int64]digest.Sum, error) {
	through, written := map[int64]digest.Sum{}, s.written.Load()
	for _, height := range heights {
		known := height == s.origin.FromBlock-1 // where the digest is zero
		if written != nil && height >= s.origin.FromBlock {
			through[height], known = written.through(height)
		}
		if written == nil || !known {
			return s.readDigests(ctx, heights)
		}
	}
	return through, nil
}

func (s *stream) readDigests(ctx context.Context, heights []int64) (map[int64]digest.Sum, error) {
	sums := newSeries(heights)
	var hasher digest.Hasher
	blocks := index.Coverage{FromBlock: slices.Min(heights) + 1, ToBlock: slices.Max(heights)}
	err := s.read(ctx, blocks, func(event *seed.Event) error {
		sums.add(event.BlockNumber, math.MaxInt64, func() digest.Sum { return hasher.Event(event) })
		return nil
	})
	return sums.totals(digest.Sum{}), err
}

// read is eachEvent, and gives ErrMoved if the stream was dropped meanwhile.
func (s *stream) read(ctx context.Context, blocks index.Coverage, visit func(*seed.Event) error) error {
	return s.db.together(ctx, func() error {
		if err := s.eachEvent(ctx, blocks, visit); err != nil {
			return err
		}
		stored, err := s.coverage(ctx)
		if err != nil {
			return err
		}
		if stored == nil || stored.startBlock > blocks.FromBlock || stored.lastToBlock < blocks.ToBlock {
			return fmt.Errorf("%w: stream %s is no longer stored", ErrMoved, s.digest)
		}
		return nil
	})
}

func (s *stream) Compare(ctx context.Context, site index.Source, published index.Entry) error {
	entry := published.Seed
	ours, err := s.reach(ctx)
	if err != nil {
		return err
	}
	blocks, whyNone := ours.partOf(entry.Coverage)
	if whyNone != "" {
		return s.notCompared(entry, whyNone)
	}
	verdicts, err := s.Judge(ctx, []index.Revision{published.Revision()})
	if err != nil || verdicts[0] == index.Agrees {
		return err
	}
	difference, err := s.diff(ctx, verify.BodyOf(site, entry.Body, entry.ContentHash), blocks)
	switch {
	case err != nil:
		return err
	case difference.bodyErr == nil && difference.same():
		return nil
	case difference.bodyErr == nil || verdicts[0] == index.Differs:
		return s.contradiction(blocks, difference)
	case unsound(difference.bodyErr) != "":
		return s.notCompared(entry, unsound(difference.bodyErr))
	}
	return fmt.Errorf("cannot read %s, to compare it with the database: %w", entry.Body, difference.bodyErr)
}

func (s *stream) notCompared(entry index.Seed, why string) error {
	const problem = "the seed of stream %s through block %d was not compared with the database: %s"
	return format.Refuse(index.NotCompared, problem, s.digest, entry.Coverage.ToBlock, why).With("stream", s.digest)
}
