package testrepos

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

// A Processor is what an indexer is started with.
type Processor struct {
	Indexer  string
	Bundle   []byte
	Entities []snapshot.Declaration // those that Bundle declares
	Source   *identity.Source
	Config   identity.Config
}

// A Fold writes one generation of a database as etherfold's indexer does. Its
// writes are one transaction, which ends at Close. After the first failure they
// do nothing, and Close returns it.
type Fold struct {
	Stream, Processor, Generation string

	p     Processor
	db    *sql.DB
	block format.Block
	err   error
}

// OpenFold makes p the canonical generation of the database at path, creating either if it is new.
func OpenFold(path string, p Processor) (*Fold, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	f := &Fold{
		Stream:    identity.Stream(p.Source.Hashes, p.Config),
		Processor: identity.Processor(p.Bundle),
		p:         p,
		db:        db,
	}
	f.Generation = identity.Generation(f.Stream, f.Processor)
	f.Exec(
		"PRAGMA busy_timeout = 30000; PRAGMA synchronous = OFF; BEGIN IMMEDIATE;" + registrySchema + stateSchema(
			p.Entities,
		),
	)
	f.Exec(
		`INSERT OR IGNORE INTO _generations SELECT ?, ?, ?, 1700000000000 + count(*), ? FROM _generations`,
		p.Indexer,
		f.Stream,
		f.Processor,
		p.Bundle,
	)
	f.Exec(`INSERT OR IGNORE INTO _generation_streams VALUES (?, ?)`, p.Indexer, f.Stream)
	f.Exec(
		`INSERT INTO _generation_slots (indexer, canonicalStream, canonicalProcessor, revision) VALUES (?1, ?2, ?3, ?4)
		ON CONFLICT DO UPDATE SET predecessorStream = canonicalStream, predecessorProcessor = canonicalProcessor,
			canonicalStream = ?2, canonicalProcessor = ?3, revision = ?4 WHERE revision != ?4`,
		p.Indexer,
		f.Stream,
		f.Processor,
		f.Generation,
	)
	if f.err != nil {
		return nil, f.Close()
	}
	return f, nil
}

// Close commits.
func (f *Fold) Close() error {
	f.Exec("COMMIT")
	return errors.Join(f.err, f.db.Close())
}

// Exec runs SQL, in which <ns> stands for the generation's digest.
func (f *Fold) Exec(statements string, args ...any) {
	if f.err == nil {
		_, f.err = f.db.Exec(strings.ReplaceAll(statements, "<ns>", f.Generation), args...)
	}
}

// lookup reads one row into dest, and reports whether there was one.
func (f *Fold) lookup(query string, args []any, dest ...any) bool {
	if f.err != nil {
		return false
	}
	err := f.db.QueryRow(strings.ReplaceAll(query, "<ns>", f.Generation), args...).Scan(dest...)
	if !errors.Is(err, sql.ErrNoRows) {
		f.err = err
	}
	return err == nil
}

// Block records a block, in which the following writes happen.
func (f *Fold) Block(block format.Block) {
	f.block = block
	f.Exec(`INSERT INTO _<ns>_blocks VALUES (?, ?, ?)`, block.Number, block.Hash, block.Timestamp)
}

func openVersion(entity snapshot.Declaration) string {
	return `_upper IS NULL AND "` + strings.Join(entity.ID, `" = ? AND "`) + `" = ?`
}

// Get reads the fields of a row into dest, and reports whether it exists.
func (f *Fold) Get(entity snapshot.Declaration, id []any, dest ...any) bool {
	fields := strings.Join(entity.Columns()[len(entity.ID):], `", "`)
	return f.lookup(
		fmt.Sprintf(`SELECT "%s" FROM "<ns>_%s" WHERE %s`, fields, entity.Name, openVersion(entity)),
		id,
		dest...)
}

// Put writes a row: its id, and then its fields.
func (f *Fold) Put(entity snapshot.Declaration, row ...any) {
	f.Delete(entity, row[:len(entity.ID)]...)
	f.Exec(
		fmt.Sprintf(
			`INSERT INTO "<ns>_%s" VALUES (NULL, %s%d, NULL)`,
			entity.Name,
			strings.Repeat("?, ", len(row)),
			f.block.Number,
		),
		row...)
}

// Delete deletes a row, if it exists.
func (f *Fold) Delete(entity snapshot.Declaration, id ...any) {
	f.Exec(
		fmt.Sprintf(`UPDATE "<ns>_%s" SET _upper = %d WHERE %s`, entity.Name, f.block.Number, openVersion(entity)),
		id...)
}

// Tip returns the block through which the state is complete; 0 if nothing is folded.
func (f *Fold) Tip() (tip int64) {
	f.lookup(`SELECT value ->> 'lastToBlock' FROM _<ns>_cursor`, nil, &tip)
	return tip
}

// Advance moves the cursor to tip, with the chain's head at latest.
func (f *Fold) Advance(tip, latest int64) {
	finality := f.p.Config.Finality()
	f.Exec(`INSERT OR REPLACE INTO _<ns>_cursor VALUES ('lastSync', json_object(
		'context', json_object('source', json(?1), 'config', ?2, 'processor', ?3),
		'lastFromBlock', ?4, 'latestBlock', ?5, 'lastToBlock', ?6,
		'unconfirmedBlocks', json((SELECT json_group_array(json_object('hash', hash, 'number', number, 'events', json_array()))
			FROM _<ns>_blocks WHERE number >= ?7))))`,
		f.sourceHashes(), f.p.Config.Hash(), f.Processor, max(0, tip-finality), latest, tip, latest-finality)
}

func (f *Fold) sourceHashes() string {
	text, err := json.Marshal(f.p.Source.Hashes)
	f.err = errors.Join(f.err, err)
	return string(text)
}

// Revert takes back every block above height, as after a reorganisation.
func (f *Fold) Revert(height int64) {
	f.Exec(`DELETE FROM _<ns>_blocks WHERE number > ?`, height)
	for _, entity := range f.p.Entities {
		f.Exec(`DELETE FROM "<ns>_`+entity.Name+`" WHERE _lower > ?`, height)
		f.Exec(`UPDATE "<ns>_`+entity.Name+`" SET _upper = NULL WHERE _upper > ?`, height)
	}
	f.Exec(`INSERT INTO _<ns>_seam VALUES ('revertSequence', 1) ON CONFLICT DO UPDATE SET value = value + 1`)
}

// Prune drops the versions that no height from floor up needs.
func (f *Fold) Prune(floor int64) {
	for _, entity := range f.p.Entities {
		f.Exec(`DELETE FROM "<ns>_`+entity.Name+`" WHERE _upper <= ?`, floor)
	}
	f.Exec(
		`INSERT OR REPLACE INTO _<ns>_seam VALUES ('retentionEnforcement', json_object('format', 1, 'floor', ?))`,
		floor,
	)
}

// Emit appends an application of a log to the stored stream, or with Removed a retraction.
func (f *Fold) Emit(e seed.Event) {
	if e.Removed {
		f.Exec(
			`UPDATE _emissions SET alive = 0 WHERE indexer = ? AND stream = ? AND blockHash = ? AND logIndex = ?`,
			f.p.Indexer,
			f.Stream,
			e.BlockHash,
			e.LogIndex,
		)
	}
	var topics [4]any
	for i, topic := range e.Topics {
		topics[i] = topic
	}
	f.Exec(
		`INSERT INTO _emissions SELECT ?1, ?2, coalesce(max(seq), 0) + 1, ?3, NOT ?3, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?
		FROM _emissions WHERE indexer = ?1 AND stream = ?2`,
		f.p.Indexer,
		f.Stream,
		e.Removed,
		e.BlockNumber,
		e.BlockHash,
		e.LogIndex,
		e.TransactionHash,
		e.TransactionIndex,
		e.BlockTimestamp,
		e.Address,
		topics[0],
		topics[1],
		topics[2],
		topics[3],
		e.Data,
	)
}

// Covered returns the block through which the stream is stored; 0 if it is not.
func (f *Fold) Covered() (tip int64) {
	f.lookup(
		`SELECT lastToBlock FROM _stream_coverage WHERE indexer = ? AND stream = ?`,
		[]any{f.p.Indexer, f.Stream},
		&tip,
	)
	return tip
}

// Cover records that the stream is stored through tip.
func (f *Fold) Cover(tip int64) {
	f.Exec(`INSERT OR REPLACE INTO _stream_coverage VALUES (?, ?, ?, ?, ?, ?6, ?6, ?6)`,
		f.p.Indexer, f.Stream, f.sourceHashes(), f.p.Config.Hash(), f.p.Source.FromBlock, tip)
}
