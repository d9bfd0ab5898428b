package produce

import (
	"context"
	"regexp"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A choice is what a rebuild keeps of a database.
type choice struct {
	*Rebuilt
	streams map[streamKey]bool // Rebuilt.Streams, and any kept generation's stream that has no stored logs
}

type streamKey struct{ indexer, stream string }

// choose keeps each indexer's canonical generation and successor, and their streams.
// An indexer that has neither is waiting for its first fold, and keeps all its streams.
func (db *Database) choose(ctx context.Context, path string, o RebuildOptions) (*choice, error) {
	r, err := db.registry(ctx)
	if err != nil {
		return nil, err
	}
	wanted := func(indexer string) bool { return o.Indexer == "" || o.Indexer == indexer }
	c := &choice{newRebuilt(path), map[streamKey]bool{}}
	folding := map[string]bool{}
	for _, g := range r.generations {
		inUse := wanted(g.Indexer) && (g.Slot == Canonical || g.Slot == Successor)
		if inUse {
			folding[g.Indexer] = true
			c.streams[streamKey{g.Indexer, g.Stream}] = true
		}
		if inUse && !o.StreamOnly {
			c.Generations = append(c.Generations, g)
		} else {
			c.DroppedGenerations = append(c.DroppedGenerations, g)
		}
	}
	waiting := func(indexer string) bool { return wanted(indexer) && !folding[indexer] }
	if err := db.chooseStreams(ctx, c, waiting); err != nil {
		return nil, err
	}
	if o.StreamOnly {
		clear(c.streams)
	}
	for _, s := range c.Streams {
		c.streams[streamKey{s.Indexer, s.Stream}] = true
	}
	return c, c.checkNotEmpty(o, len(folding) > 0)
}

func (db *Database) chooseStreams(ctx context.Context, c *choice, waiting func(indexer string) bool) error {
	covered, err := db.all(ctx, `SELECT indexer, stream, startBlock, lastToBlock FROM _stream_coverage ORDER BY 1, 2`)
	if err != nil && !sqlconn.Missing(err) {
		return err
	}
	// etherfold deletes the logs of a stream that nothing lists, and may leave its coverage.
	const listedQuery = `SELECT indexer, stream FROM _generation_streams UNION SELECT indexer, stream FROM _generations`
	listedRows, err := db.all(ctx, listedQuery)
	if err != nil && !sqlconn.Missing(err) {
		return err
	}
	listed := map[streamKey]bool{}
	for _, row := range listedRows {
		listed[streamKey{string(row[0].Bytes), string(row[1].Bytes)}] = true
	}
	for _, row := range covered {
		key := streamKey{string(row[0].Bytes), string(row[1].Bytes)}
		if c.streams[key] || listed[key] && waiting(key.indexer) {
			blocks := index.Coverage{FromBlock: row[2].Int, ToBlock: row[3].Int}
			c.Streams = append(c.Streams, RebuiltStream{Indexer: key.indexer, Stream: key.stream, Coverage: blocks})
		} else {
			c.DroppedStreams = append(c.DroppedStreams, key.stream)
		}
	}
	return nil
}

func (c *choice) checkNotEmpty(o RebuildOptions, hasGeneration bool) error {
	switch {
	case len(c.Generations) > 0 || len(c.Streams) > 0:
		return nil
	case hasGeneration:
		return format.Refuse(NoStoredStream, "the database does not store the logs of its generations").
			Suggest("Rebuild without --stream-only, or from a published seed.")
	case o.Indexer != "":
		return format.Refuse(NoCanonicalGeneration, "the database has no generation and no logs of indexer %q", o.Indexer).
			Suggest("`efgit identity --db` lists its indexers.").
			With("indexer", o.Indexer)
	}
	return format.Refuse(NoCanonicalGeneration, "the database has no generation in use and no logs, so there is nothing to keep").
		Suggest("Run `etherfold build` with a new database, or rebuild from a published seed.")
}

var namespaced = regexp.MustCompile(`^_?([0-9a-f]{32})_`)

// keepsTable goes by the name, because etherfold leaves the tables of generations that it never registered.
// A table that is no generation's is kept.
func (c *choice) keepsTable(table string) bool {
	match := namespaced.FindStringSubmatch(table)
	return match == nil || slices.ContainsFunc(c.Generations, func(g Generation) bool { return g.Digest == match[1] })
}

// rowFilter returns the test of which rows of a table are kept. It counts the kept logs.
func (c *choice) rowFilter(table string, columns []string) func(row []sqlconn.Value) bool {
	text := func(row []sqlconn.Value, column string) string {
		if at := slices.Index(columns, column); at >= 0 {
			return string(row[at].Bytes)
		}
		return ""
	}
	keyOf := func(row []sqlconn.Value) streamKey { return streamKey{text(row, "indexer"), text(row, "stream")} }
	switch table {
	case "_generations":
		return func(row []sqlconn.Value) bool {
			return slices.ContainsFunc(c.Generations, func(g Generation) bool {
				return streamKey{g.Indexer, g.Stream} == keyOf(row) && g.Processor == text(row, "processor")
			})
		}
	case "_generation_slots":
		return func(row []sqlconn.Value) bool {
			indexer := text(row, "indexer")
			return slices.ContainsFunc(c.Generations, func(g Generation) bool { return g.Indexer == indexer })
		}
	case "_generation_streams", "_stream_coverage":
		return func(row []sqlconn.Value) bool { return c.streams[keyOf(row)] }
	case "_emissions":
		return func(row []sqlconn.Value) bool {
			key := keyOf(row)
			for i, s := range c.Streams {
				if key == (streamKey{s.Indexer, s.Stream}) {
					c.Streams[i].Events++
				}
			}
			return c.streams[key]
		}
	}
	return func([]sqlconn.Value) bool { return true }
}
