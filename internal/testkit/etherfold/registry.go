package etherfold

import (
	"errors"
	"fmt"

	"github.com/efgit/efgit/format/identity"
)

// No flag or variable changes etherfold's cap.
const (
	maxGenerations = 4
	maxStreams     = 2
)

// register adds the run's generation to the registry, in place of a pending successor. It may refuse.
func (r run) register(override bool) error {
	const pending = `SELECT successorStream, successorProcessor FROM _generation_slots WHERE indexer = ?1
		AND (successorStream, successorProcessor) != (?2, ?3) AND (canonicalStream, canonicalProcessor) != (?2, ?3)`
	var stream, processor string
	if r.Lookup(pending, r.self, &stream, &processor) {
		if !override {
			return errors.New("this start would replace the pending successor, and is REFUSED without --override")
		}
		r.dropSuccessor(stream, processor)
	}
	// etherfold sweeps away each stream that has emissions, and is in neither table of the registry.
	const orphaned = ` WHERE indexer = ?1 AND stream IN (SELECT stream FROM _emissions WHERE indexer = ?1
		EXCEPT SELECT stream FROM _generations WHERE indexer = ?1 EXCEPT SELECT stream FROM _generation_streams WHERE indexer = ?1)`
	r.Exec(`DELETE FROM _stream_coverage`+orphaned+`; DELETE FROM _emissions`+orphaned, r.self...)

	const others = `SELECT count(*), count(DISTINCT nullif(stream, ?2)) FROM _generations
		WHERE indexer = ?1 AND (stream, processor) != (?2, ?3)`
	const refused = "GenerationCapReachedError: this indexer is at its %s of %d, so the generation is REFUSED"
	var generations, streams int
	r.Lookup(others, r.self, &generations, &streams)
	if generations >= maxGenerations {
		return fmt.Errorf(refused, "maxGenerations", maxGenerations)
	}
	if streams >= maxStreams {
		return fmt.Errorf(refused, "maxStreams", maxStreams)
	}
	r.Register()
	return nil
}

func (r run) dropSuccessor(stream, processor string) {
	const unregister = `DELETE FROM _generations` + ofStream + ` AND processor = ?3;
		DELETE FROM _generation_streams` + ofStream + ` AND NOT EXISTS (SELECT 1 FROM _generations` + ofStream + `)
			AND NOT EXISTS (SELECT 1 FROM _stream_coverage` + ofStream + `);
		UPDATE _generation_slots SET successorStream = NULL, successorProcessor = NULL WHERE indexer = ?1`
	r.Exec(unregister, r.p.Indexer, stream, processor)
	for _, table := range []string{"_%s_blocks", "_%s_cursor", "_%s_seam", "_%s_writer", "%s_account"} {
		r.Exec(fmt.Sprintf(`DROP TABLE "`+table+`"`, identity.Generation(stream, processor)))
	}
}

// takeSlot promotes the run's generation if it has caught up with the canonical one, and else makes it the successor.
func (r run) takeSlot() {
	const canonical = `SELECT canonicalStream, canonicalProcessor FROM _generation_slots
		WHERE indexer = ?1 AND canonicalStream IS NOT NULL`
	var stream, processor string
	var incumbent int64
	if r.Lookup(canonical, r.self, &stream, &processor) {
		r.Lookup(
			`SELECT value ->> 'lastToBlock' FROM _`+identity.Generation(stream, processor)+`_cursor`,
			nil,
			&incumbent,
		)
	}
	const vacate = `UPDATE _generation_slots SET (%[1]sStream, %[1]sProcessor) = (NULL, NULL)
		WHERE indexer = ?1 AND (%[1]sStream, %[1]sProcessor) = (?2, ?3)`
	if r.Tip() >= incumbent {
		r.Exec(fmt.Sprintf(vacate, "successor"), r.self...)
		r.Promote()
		return
	}
	r.Exec(fmt.Sprintf(vacate, "predecessor"), r.self...)
	r.Exec(`UPDATE _generation_slots SET successorStream = ?2, successorProcessor = ?3 WHERE indexer = ?1`, r.self...)
}
