package produce

import (
	"cmp"
	"context"
	"errors"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
)

const bundleAdvice = "Build it with `esbuild ENTRY --bundle --format=esm --minify`, with nothing external."

// A processor is a generation's bundle, and what that declares.
type processor struct {
	Generation
	code     []byte
	entities []snapshot.Declaration
}

// processorOf finds a generation, and evaluates the given bundle or else the stored one.
func (db *Database) processorOf(ctx context.Context, of AsOf) (p processor, err error) {
	if of.Entities != nil {
		p.entities = of.Entities
		p.Generation, err = db.generation(ctx, of.Indexer, of.Generation)
		return p, cmp.Or(err, snapshot.Validate(p.entities)) // their names go into SQL
	}
	p.code = of.Bundle
	invalid := p.evaluate(ctx)
	// etherfold reports a given bundle's other faults after it has compared the hashes.
	if err := refuseImport(invalid); err != nil {
		return p, err
	}
	p.Generation, err = db.generation(ctx, of.Indexer, of.Generation)
	if err != nil {
		return p, err
	}
	if of.Bundle == nil {
		p.code, err = db.storedBundle(ctx, p.Generation)
		invalid = p.evaluate(ctx)
	}
	return p, cmp.Or(err, ctx.Err(), p.check(invalid))
}

// evaluate sets the entities, if there is a bundle.
func (p *processor) evaluate(ctx context.Context) error {
	if p.code == nil {
		return nil
	}
	declared, err := bundle.Entities(ctx, p.code)
	if err != nil {
		return err
	}
	p.entities, err = snapshot.ParseEntities(declared)
	return err
}

// refuseImport takes what came of evaluating the caller's own bundle.
func refuseImport(invalid error) error {
	if imported, ok := errors.AsType[*bundle.ImportError](invalid); ok {
		return format.Refuse(format.Usage, "the bundle given with -p is not self-contained: %v", imported).
			Suggest(bundleAdvice).With("import", imported.Name)
	}
	return nil
}

// check refuses a bundle that is not the generation's, or whose evaluation failed.
func (p *processor) check(invalid error) error {
	if hash := identity.Processor(p.code); hash != p.Processor {
		const problem = "the bundle is processor %s, and generation %s of the database is processor %s"
		return format.Refuse(ProcessorMismatch, problem, hash, p.Digest, p.Processor).
			Suggest("Run `etherfold build` with this bundle first, or give -p the bundle that the database was folded with.").
			With("processor", hash).
			With("databaseProcessor", p.Processor)
	}
	if invalid == nil {
		return nil
	}
	const problem = "the bundle of processor %s gives no valid declarations: %v"
	refusal := format.Refuse(NoDeclarations, problem, p.Processor, invalid).With("processor", p.Processor)
	if imported, ok := errors.AsType[*bundle.ImportError](invalid); ok {
		return refusal.Suggest(bundleAdvice).With("import", imported.Name)
	}
	const fix = "It must export createProcessor, which returns an object with entities, and load without a host's globals."
	return refusal.Suggest(fix)
}

func (db *Database) storedBundle(ctx context.Context, g Generation) ([]byte, error) {
	const query = `SELECT bundle FROM _generations WHERE indexer = ? AND stream = ? AND processor = ? AND bundle IS NOT NULL`
	rows, err := db.all(ctx, query, g.Indexer, g.Stream, g.Processor)
	if err != nil {
		return nil, err
	}
	refusal := format.Refuse(NoDeclarations, "the database stores no bundle for processor %s", g.Processor)
	if len(rows) > 0 {
		code := append([]byte{}, rows[0][0].Bytes...) // an empty one is evaluated too
		hash := identity.Processor(code)
		if hash == g.Processor {
			return code, nil
		}
		const problem = "the bundle that the database stores for processor %s hashes to %s"
		refusal = format.Refuse(NoDeclarations, problem, g.Processor, hash)
	}
	return nil, refusal.Suggest("Give the bundle with -p.").With("processor", g.Processor)
}
