package etherfold

import (
	"errors"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/testrepos"
)

// No flag or variable changes etherfold's cap.
const (
	maxGenerations = 4
	maxStreams     = 2
)

// The zero generation is an empty slot.
type generation struct{ stream, processor string }

func (g generation) digest() string { return identity.Generation(g.stream, g.processor) }

func (g generation) String() string {
	return fmt.Sprintf("{stream: %s, processor: %s}", g.stream, g.processor)
}

type slots struct{ canonical, successor, predecessor generation }

func (r *run) readRegistry() (s slots, held []generation, err error) {
	const query = `SELECT ifnull(canonicalStream, ''), ifnull(canonicalProcessor, ''), ifnull(successorStream, ''),
		ifnull(successorProcessor, ''), ifnull(predecessorStream, ''), ifnull(predecessorProcessor, '')
		FROM _generation_slots WHERE indexer = ?`
	name := []any{r.Indexer}
	_, slotsErr := r.one(query, name, &s.canonical.stream, &s.canonical.processor,
		&s.successor.stream, &s.successor.processor, &s.predecessor.stream, &s.predecessor.processor)
	var g generation
	err = r.each(`SELECT stream, processor FROM _generations WHERE indexer = ?`, name, []any{&g.stream, &g.processor},
		func() { held = append(held, g) })
	return s, held, errors.Join(slotsErr, err)
}

// register makes the run's generation the canonical one if there is none, and otherwise its successor.
func (r *run) register() (slots, error) {
	s, held, err := r.readRegistry()
	if err != nil {
		return s, err
	}
	var replaced generation
	if s.successor != (generation{}) && s.successor != r.self && s.canonical != r.self {
		if !r.override {
			const refused = "this start would replace the pending successor %v, and is REFUSED without --override"
			return s, fmt.Errorf(refused, s.successor)
		}
		replaced, s.successor = s.successor, generation{}
		held = slices.DeleteFunc(held, func(g generation) bool { return g == replaced })
	}
	refusal := r.pastTheCap(held)
	switch {
	case refusal != nil, s.canonical == r.self:
	case s.canonical == generation{}:
		s.canonical = r.self
	default:
		s.successor = r.self
	}
	if s.successor == r.self && s.predecessor == r.self {
		s.predecessor = generation{}
	}
	if err := r.sweepStreams(); err != nil {
		return s, err
	}
	err = r.write(s, func(f *testrepos.Fold) {
		if replaced != (generation{}) {
			r.unregister(f, replaced)
			dropState(f, replaced)
		}
		if refusal != nil {
			r.unregister(f, r.self) // its empty tables stay
		}
	})
	return s, errors.Join(refusal, err)
}

func (r *run) pastTheCap(held []generation) error {
	const refused = "GenerationCapReachedError: this indexer is at its %s of %d, so the generation %v is REFUSED"
	streams := map[string]bool{r.self.stream: true}
	for _, g := range held {
		streams[g.stream] = true
	}
	switch {
	case slices.Contains(held, r.self):
		return nil
	case len(held) >= maxGenerations:
		return fmt.Errorf(refused, "maxGenerations", maxGenerations, r.self)
	case len(streams) > maxStreams:
		return fmt.Errorf(refused, "maxStreams", maxStreams, r.self)
	}
	return nil
}

// sweepStreams deletes each stream that has emissions, and is in neither _generations nor _generation_streams.
func (r *run) sweepStreams() error {
	const orphans = `SELECT DISTINCT stream FROM _emissions WHERE indexer = ?1 AND stream NOT IN
		(SELECT stream FROM _generations WHERE indexer = ?1 UNION SELECT stream FROM _generation_streams WHERE indexer = ?1)`
	var stream string
	var streams []string
	err := r.each(orphans, []any{r.Indexer}, []any{&stream}, func() { streams = append(streams, stream) })
	for _, stream := range streams {
		for _, table := range []string{"_emissions", "_stream_coverage"} {
			_, deleteErr := r.db.Exec(`DELETE FROM `+table+` WHERE indexer = ? AND stream = ?`, r.Indexer, stream)
			err = errors.Join(err, deleteErr)
		}
	}
	return err
}

func (r *run) unregister(f *testrepos.Fold, g generation) {
	const ofStream = ` WHERE indexer = ?1 AND stream = ?2`
	f.Exec(`DELETE FROM _generations`+ofStream+` AND processor = ?3`, r.Indexer, g.stream, g.processor)
	const unused = ` AND NOT EXISTS (SELECT 1 FROM _generations` + ofStream + `)
		AND NOT EXISTS (SELECT 1 FROM _stream_coverage` + ofStream + `)`
	f.Exec(`DELETE FROM _generation_streams`+ofStream+unused, r.Indexer, g.stream)
}

func dropState(f *testrepos.Fold, g generation) {
	for _, table := range []string{"_%s_blocks", "_%s_cursor", "_%s_seam", "_%s_writer", "%s_account"} {
		f.Exec(fmt.Sprintf(`DROP TABLE "`+table+`"`, g.digest()))
	}
}
