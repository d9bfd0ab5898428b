package produce

import (
	"context"
	"regexp"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// An owner is what a row of the server's tables belongs to: an indexer, one of its streams, or a generation.
type owner [3]string

// ownerColumns are the columns of each such table that name its owner.
var ownerColumns = map[string][]string{
	"_generation_slots":   {"indexer"},
	"_generation_streams": {"indexer", "stream"},
	"_stream_coverage":    {"indexer", "stream"},
	"_emissions":          {"indexer", "stream"},
	"_generations":        {"indexer", "stream", "processor"},
}

// choose keeps each indexer's canonical generation and successor, and their streams.
// An indexer that has neither is waiting for its first fold, and keeps all its streams.
func (r *rebuild) choose(ctx context.Context) error {
	generations, err := r.db.Generations(ctx)
	if err != nil {
		return err
	}
	inUse := map[owner]bool{}
	for _, g := range generations {
		isUsed := r.wants(g.Indexer) && (g.Slot == Canonical || g.Slot == Successor)
		if isUsed {
			for _, key := range []owner{{g.Indexer}, {g.Indexer, g.Stream}, {g.Indexer, g.Stream, g.Processor}} {
				inUse[key], r.kept[key] = true, !r.StreamOnly
			}
		}
		if isUsed && !r.StreamOnly {
			r.Generations = append(r.Generations, g)
		} else {
			r.DroppedGenerations = append(r.DroppedGenerations, g)
		}
	}
	if err := r.chooseStreams(ctx, inUse); err != nil {
		return err
	}
	switch {
	case len(r.Generations) > 0 || len(r.Streams) > 0:
		return nil
	case len(inUse) > 0:
		return format.Refuse(NoStoredStream, "the database does not store the logs of its generations").
			Suggest("Rebuild without --stream-only, or from a published seed.")
	case r.Indexer != "":
		return format.Refuse(NoCanonicalGeneration, "the database has no generation and no logs of indexer %q", r.Indexer).
			Suggest("`efgit identity --db` lists its indexers.").
			With("indexer", r.Indexer)
	}
	return format.Refuse(NoCanonicalGeneration, "the database has no generation in use and no logs, so there is nothing to keep").
		Suggest("Run `etherfold build` with a new database, or rebuild from a published seed.")
}

func (r *rebuild) wants(indexer string) bool { return r.Indexer == "" || r.Indexer == indexer }

func (r *rebuild) chooseStreams(ctx context.Context, inUse map[owner]bool) error {
	// etherfold deletes the logs of a stream that nothing lists, and may leave its coverage.
	const listedQuery = `SELECT indexer, stream FROM _generation_streams UNION SELECT indexer, stream FROM _generations`
	listed, err := r.db.allIfThere(ctx, listedQuery)
	if err != nil {
		return err
	}
	const coveredQuery = `SELECT indexer, stream, startBlock, lastToBlock FROM _stream_coverage ORDER BY 1, 2`
	covered, err := r.db.allIfThere(ctx, coveredQuery)
	for _, row := range covered {
		indexer, stream := string(row[0].Bytes), string(row[1].Bytes)
		isThis := func(l []sqlconn.Value) bool { return string(l[0].Bytes) == indexer && string(l[1].Bytes) == stream }
		isWaiting := r.wants(indexer) && !inUse[owner{indexer}] && slices.ContainsFunc(listed, isThis)
		if key := (owner{indexer, stream}); inUse[key] || isWaiting {
			r.kept[key] = true
			blocks := index.Coverage{FromBlock: row[2].Int, ToBlock: row[3].Int}
			r.Streams = append(r.Streams, RebuiltStream{Indexer: indexer, Stream: stream, Coverage: blocks})
		} else {
			r.DroppedStreams = append(r.DroppedStreams, stream)
		}
	}
	return err
}

var namespaced = regexp.MustCompile(`^_?([0-9a-f]{32})_`)

// keepsTable goes by the name, because etherfold leaves the tables of generations that it never registered.
// A table that is no generation's is kept.
func (r *rebuild) keepsTable(table string) bool {
	match := namespaced.FindStringSubmatch(table)
	return match == nil || slices.ContainsFunc(r.Generations, func(g Generation) bool { return g.Digest == match[1] })
}
