package produce

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A Slot is the part that a generation plays for its indexer.
type Slot string

// The slots. Some generations are in none.
const (
	Canonical   Slot = "canonical"   // the one that is published
	Successor   Slot = "successor"   // still catching up
	Predecessor Slot = "predecessor" // kept to go back to
)

// A Generation is one that a database holds.
type Generation struct {
	Indexer   string    `json:"indexer"`
	Digest    string    `json:"generation"`
	Stream    string    `json:"stream"`
	Processor string    `json:"processor"`
	Slot      Slot      `json:"slot,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	HasBundle bool      `json:"hasBundle"`
}

// Generations returns the generations of every indexer in the database, oldest first.
func (db *Database) Generations(ctx context.Context) ([]Generation, error) {
	r, err := db.registry(ctx)
	return r.generations, err
}

type registry struct {
	indexers    []string
	generations []Generation
}

// registryQuery is one statement, so that it sees both tables at one moment.
const registryQuery = `
SELECT indexer, stream, processor, '' AS slot, createdAt, typeof(bundle) != 'null' FROM _generations
UNION ALL SELECT indexer, canonicalStream, canonicalProcessor, 'canonical', NULL, 0 FROM _generation_slots
UNION ALL SELECT indexer, successorStream, successorProcessor, 'successor', NULL, 0 FROM _generation_slots
UNION ALL SELECT indexer, predecessorStream, predecessorProcessor, 'predecessor', NULL, 0 FROM _generation_slots
ORDER BY slot, createdAt`

// The columns of registryQuery.
const (
	indexerColumn = iota
	streamColumn
	processorColumn
	slotColumn
	createdAtColumn
	hasBundleColumn
)

func (db *Database) registry(ctx context.Context) (r registry, err error) {
	rows, err := db.all(ctx, registryQuery)
	if sqlconn.Missing(err) {
		return r, db.notEtherfolds(errors.Unwrap(err))
	}
	places := map[[2]string]int{} // in r.generations, by indexer and digest
	for _, row := range rows {
		g := Generation{
			Indexer:   string(row[indexerColumn].Bytes),
			Stream:    string(row[streamColumn].Bytes),
			Processor: string(row[processorColumn].Bytes),
			HasBundle: row[hasBundleColumn].Int == 1,
		}
		r.indexers = append(r.indexers, g.Indexer)
		if row[streamColumn].Class == sqlconn.Null || row[processorColumn].Class == sqlconn.Null {
			continue
		}
		if row[createdAtColumn].Class == sqlconn.Integer {
			g.CreatedAt = time.UnixMilli(row[createdAtColumn].Int).UTC()
		}
		g.Digest = identity.Generation(g.Stream, g.Processor)
		key := [2]string{g.Indexer, g.Digest}
		if _, listed := places[key]; !listed {
			places[key] = len(r.generations)
			r.generations = append(r.generations, g)
		}
		if listed := &r.generations[places[key]]; listed.Slot == "" {
			listed.Slot = Slot(row[slotColumn].Bytes)
		}
	}
	slices.Sort(r.indexers)
	r.indexers = slices.Compact(r.indexers)
	return r, err
}

// canonical returns an indexer's canonical generation. The name may be left out if there is only one.
func (db *Database) canonical(ctx context.Context, indexer string) (Generation, error) {
	r, err := db.registry(ctx)
	switch {
	case err != nil:
		return Generation{}, err
	case len(r.indexers) == 0:
		return Generation{}, format.Refuse(NoCanonicalGeneration, "the database holds no generation").
			Suggest("Run `etherfold build` first.")
	case indexer == "" && len(r.indexers) > 1:
		return Generation{}, format.Refuse(SeveralIndexers, "the database holds the indexers %q", r.indexers).
			Suggest("Choose one with --indexer.").With("indexers", r.indexers)
	case indexer == "":
		indexer = r.indexers[0]
	case !slices.Contains(r.indexers, indexer):
		const problem = "the database has no indexer %q, only %q"
		return Generation{}, format.Refuse(NoCanonicalGeneration, problem, indexer, r.indexers).
			Suggest("Give --indexer one of those.").
			With("indexer", indexer).
			With("indexers", r.indexers)
	}
	for _, g := range r.generations {
		if g.Indexer == indexer && g.Slot == Canonical {
			return g, nil
		}
	}
	return Generation{}, format.Refuse(NoCanonicalGeneration, "indexer %q has no canonical generation", indexer).
		Suggest("Let `etherfold build` finish: it promotes a generation once that has caught up.").
		With("indexer", indexer)
}
