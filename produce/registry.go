package produce

import (
	"cmp"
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

// A registry is what the database lists. An indexer may have no generation.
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

func (db *Database) registry(ctx context.Context) (r registry, err error) {
	rows, err := db.all(ctx, registryQuery)
	if sqlconn.Missing(err) {
		return r, db.notEtherfolds(errors.Unwrap(err))
	}
	for _, row := range rows {
		indexer, stream, processor, slot, createdAt, hasBundle := row[0], row[1], row[2], row[3], row[4], row[5]
		g := Generation{
			Indexer:   string(indexer.Bytes),
			Stream:    string(stream.Bytes),
			Processor: string(processor.Bytes),
		}
		r.indexers = append(r.indexers, g.Indexer)
		if stream.Class == sqlconn.Null || processor.Class == sqlconn.Null {
			continue
		}
		g.Digest, g.Slot, g.HasBundle = identity.Generation(g.Stream, g.Processor), Slot(slot.Bytes), hasBundle.Int == 1
		if createdAt.Class == sqlconn.Integer {
			g.CreatedAt = time.UnixMilli(createdAt.Int).UTC()
		}
		isSame := func(listed Generation) bool { return listed.Indexer == g.Indexer && listed.Digest == g.Digest }
		if i := slices.IndexFunc(r.generations, isSame); i >= 0 {
			r.generations[i].Slot = cmp.Or(r.generations[i].Slot, g.Slot)
		} else {
			r.generations = append(r.generations, g)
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

// generation returns the one with a digest, or with none the canonical one.
func (db *Database) generation(ctx context.Context, indexer, digest string) (Generation, error) {
	if digest == "" {
		return db.canonical(ctx, indexer)
	}
	generations, err := db.Generations(ctx)
	if err != nil {
		return Generation{}, err
	}
	for _, g := range generations {
		if g.Digest == digest && (indexer == "" || g.Indexer == indexer) {
			return g, nil
		}
	}
	return Generation{}, format.Refuse(UnknownGeneration, "the database does not hold generation %s", digest).
		Suggest("`efgit identity --db` lists those that it holds.").With("generation", digest)
}
