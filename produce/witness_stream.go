package produce

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// StreamWitness returns a witness for a stream. The indexer may be empty, for any that has a generation
// on that stream. If the database does not store the stream, the witness compares nothing, and says so.
func (db *Database) StreamWitness(
	ctx context.Context,
	indexer, stream string,
	limits format.Limits,
) (index.Witness, error) {
	generations, err := db.Generations(ctx)
	if err != nil {
		return nil, err
	}
	for _, g := range generations {
		if indexer == "" && g.Stream == stream {
			indexer = g.Indexer
		}
	}
	return &streamWitness{storedStream: storedStream{db: db, indexer: indexer, digest: stream}, limits: limits}, nil
}

// A streamWitness compares published seeds with a stored stream.
type streamWitness struct {
	storedStream
	limits format.Limits
	state  *state  // of the plan, or nil
	seed   *stream // that the plan offers, or nil
}

// finalBlocks returns the blocks in which the stored logs are complete and final, or nil if there are no such logs.
func (w *streamWitness) finalBlocks(ctx context.Context) (*index.Coverage, error) {
	stored, err := w.db.coverageOf(ctx, w.indexer, w.digest)
	if err != nil || stored == nil {
		return nil, err
	}
	err = w.checkTable(ctx)
	if format.Reason(err) == NoStoredStream {
		return nil, nil //nolint:nilnil // a stream need not be stored
	}
	blocks := &index.Coverage{FromBlock: stored.startBlock}
	if w.state != nil {
		blocks.ToBlock = min(stored.lastToBlock, w.state.cut)
	} else {
		blocks.ToBlock = finalThrough(stored.lastToBlock, stored.config)
	}
	return blocks, err
}

// outOfReach says why nothing of a published seed can be compared, or returns "".
func outOfReach(ours *index.Coverage, published index.Coverage) string {
	switch {
	case ours == nil:
		return "the database does not store that stream"
	case published.ToBlock > ours.ToBlock:
		return fmt.Sprintf("the database's logs are final only through block %d", ours.ToBlock)
	case published.ToBlock < max(ours.FromBlock, published.FromBlock):
		return fmt.Sprintf("the database's logs start at block %d", ours.FromBlock)
	}
	return ""
}

func (w *streamWitness) Judge(ctx context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	ours, err := w.finalBlocks(ctx)
	if err != nil {
		return nil, err
	}
	var places []int
	var ranges []index.Coverage
	for i, r := range revisions {
		if r.Digest != "" && outOfReach(ours, r.Coverage()) == "" {
			places = append(places, i)
			ranges = append(ranges, inCommon(*ours, r.Coverage()))
		}
	}
	sums, err := w.digestsOf(ctx, ranges)
	if err != nil {
		return nil, err
	}
	verdicts := make([]index.Verdict, len(revisions))
	for i, place := range places {
		r := revisions[place]
		if sums[i].String() == r.Digest {
			verdicts[place] = index.Agrees
		} else if ranges[i] == r.Coverage() {
			// Otherwise the difference may lie in blocks that the database does not reach back to.
			verdicts[place] = index.Differs
		}
	}
	return verdicts, nil
}

func inCommon(a, b index.Coverage) index.Coverage {
	return index.Coverage{FromBlock: max(a.FromBlock, b.FromBlock), ToBlock: min(a.ToBlock, b.ToBlock)}
}

func (w *streamWitness) Compare(ctx context.Context, site index.Source, published index.Entry) error {
	entry := published.Seed
	ours, err := w.finalBlocks(ctx)
	if err != nil {
		return err
	}
	if why := outOfReach(ours, entry.Coverage); why != "" {
		return w.notCompared(entry, why)
	}
	verdicts, err := w.Judge(ctx, []index.Revision{published.Revision()})
	if err != nil || verdicts[0] == index.Agrees {
		return err
	}
	blocks := inCommon(*ours, entry.Coverage)
	difference, err := w.diff(ctx, verify.BodyOf(site, entry.Body, entry.ContentHash), blocks)
	switch {
	case err != nil:
		return err
	case difference.bodyErr == nil && difference.same():
		return nil
	case difference.bodyErr == nil || verdicts[0] == index.Differs:
		return w.contradiction(blocks, difference)
	case unsound(difference.bodyErr) != "":
		return w.notCompared(entry, unsound(difference.bodyErr))
	}
	return fmt.Errorf("cannot read %s, to compare it with the database: %w", entry.Body, difference.bodyErr)
}

func (w *streamWitness) notCompared(entry index.Seed, why string) error {
	const problem = "the seed of stream %s through block %d was not compared with the database: %s"
	return format.Refuse(index.NotCompared, problem, w.digest, entry.Coverage.ToBlock, why).With("stream", w.digest)
}
