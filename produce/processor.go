package produce

import (
	"context"
	"errors"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
)

const bundleAdvice = "Build it with `esbuild ENTRY --bundle --format=esm --minify`, with nothing external."

// A processor is a bundle, and what came of evaluating it.
type processor struct {
	code     []byte
	entities []snapshot.Declaration
	err      error
}

func evaluate(ctx context.Context, code []byte) *processor {
	declared, err := bundle.Entities(ctx, code)
	if err != nil {
		return &processor{code: code, err: err}
	}
	entities, err := snapshot.ParseEntities(declared)
	return &processor{code: code, entities: entities, err: err}
}

// givenProcessor evaluates the caller's bundle, if there is one. Only an import is refused
// at once: etherfold reports a bundle's other faults after it has compared the hashes.
func givenProcessor(ctx context.Context, code []byte) (*processor, error) {
	if code == nil {
		return nil, nil
	}
	p := evaluate(ctx, code)
	if imported, ok := errors.AsType[*bundle.ImportError](p.err); ok {
		return nil, format.Refuse(format.Usage, "the bundle given with -p is not self-contained: %v", imported).
			Suggest(bundleAdvice).With("import", imported.Name)
	}
	return p, nil
}

// processorOf returns a generation's processor: the given one if that is not nil, and otherwise the stored one.
func (db *Database) processorOf(ctx context.Context, g Generation, given *processor) (*processor, error) {
	p := given
	if given == nil {
		code, err := db.storedBundle(ctx, g)
		if err != nil {
			return nil, err
		}
		p = evaluate(ctx, code)
	} else if hash := identity.Processor(given.code); hash != g.Processor {
		const problem = "the bundle is processor %s, and generation %s of the database is processor %s"
		return nil, format.Refuse(ProcessorMismatch, problem, hash, g.Digest, g.Processor).
			Suggest("Run `etherfold build` with this bundle first, or give -p the bundle that the database was folded with.").
			With("processor", hash).
			With("databaseProcessor", g.Processor)
	}
	if p.err == nil || ctx.Err() != nil {
		return p, ctx.Err()
	}
	const problem = "the bundle of processor %s gives no valid declarations: %v"
	refusal := format.Refuse(NoDeclarations, problem, g.Processor, p.err).With("processor", g.Processor)
	if imported, ok := errors.AsType[*bundle.ImportError](p.err); ok {
		return nil, refusal.Suggest(bundleAdvice).With("import", imported.Name)
	}
	const fix = "It must export createProcessor, which returns an object with entities, and load without a host's globals."
	return nil, refusal.Suggest(fix)
}

func (db *Database) storedBundle(ctx context.Context, g Generation) ([]byte, error) {
	const query = `SELECT bundle FROM _generations WHERE indexer = ? AND stream = ? AND processor = ? AND bundle IS NOT NULL`
	rows, err := db.all(ctx, query, g.Indexer, g.Stream, g.Processor)
	if err != nil {
		return nil, err
	}
	refusal := format.Refuse(NoDeclarations, "the database stores no bundle for processor %s", g.Processor)
	if len(rows) > 0 {
		code := rows[0][0].Bytes
		hash := identity.Processor(code)
		if hash == g.Processor {
			return code, nil
		}
		const problem = "the bundle that the database stores for processor %s hashes to %s"
		refusal = format.Refuse(NoDeclarations, problem, g.Processor, hash)
	}
	return nil, refusal.Suggest("Give the bundle with -p.").With("processor", g.Processor)
}
