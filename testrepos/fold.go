package testrepos

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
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

	p        Processor
	db       *sql.DB
	prepared map[string]*sql.Stmt // by the text that Exec or Lookup was given
	block    format.Block
	err      error
}

// OpenFold makes p the canonical generation of the database at path, creating either if it is new.
func OpenFold(path string, p Processor) (*Fold, error) {
	f, err := OpenTables(path, p)
	if err != nil {
		return nil, err
	}
	f.Register()
	f.Promote()
	return f, nil
}

// OpenTables is like OpenFold, but leaves the registry as it is.
func OpenTables(path string, p Processor) (*Fold, error) {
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
		prepared:  map[string]*sql.Stmt{},
	}
	f.Generation = identity.Generation(f.Stream, f.Processor)
	f.Exec("PRAGMA busy_timeout = 30000; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000; BEGIN IMMEDIATE")
	f.Exec(registrySchema + stateSchema(p.Entities))
	if f.err != nil {
		return nil, f.Close()
	}
	return f, nil
}

// Register adds the generation and its stream to the registry.
func (f *Fold) Register() {
	const generation = `INSERT OR IGNORE INTO _generations SELECT ?, ?, ?, 1700000000000 + count(*), ? FROM _generations`
	f.Exec(generation, f.p.Indexer, f.Stream, f.Processor, f.p.Bundle)
	f.Exec(`INSERT OR IGNORE INTO _generation_streams VALUES (?, ?)`, f.p.Indexer, f.Stream)
}

// Promote puts the generation in the canonical slot, and the one that was there in the predecessor's.
func (f *Fold) Promote() {
	const slots = `INSERT INTO _generation_slots (indexer, canonicalStream, canonicalProcessor, revision) VALUES (?1, ?2, ?3, ?4)
		ON CONFLICT DO UPDATE SET predecessorStream = canonicalStream, predecessorProcessor = canonicalProcessor,
			canonicalStream = ?2, canonicalProcessor = ?3, revision = ?4
		WHERE canonicalStream IS NOT ?2 OR canonicalProcessor IS NOT ?3`
	f.Exec(slots, f.p.Indexer, f.Stream, f.Processor, f.Generation)
}

// Close commits.
func (f *Fold) Close() error {
	f.Exec("COMMIT")
	return errors.Join(f.err, f.db.Close())
}

// prepare compiles SQL once, in which <ns> stands for the generation's digest. It returns nil after a failure.
func (f *Fold) prepare(text string) *sql.Stmt {
	if f.err == nil && f.prepared[text] == nil {
		f.prepared[text], f.err = f.db.Prepare(strings.ReplaceAll(text, "<ns>", f.Generation))
	}
	if f.err != nil {
		return nil
	}
	return f.prepared[text]
}

// Exec runs SQL, in which <ns> stands for the generation's digest.
func (f *Fold) Exec(statements string, args ...any) {
	if statement := f.prepare(statements); statement != nil {
		_, f.err = statement.Exec(args...)
	}
}

// Lookup reads one row into dest, and reports whether there was one.
func (f *Fold) Lookup(query string, args []any, dest ...any) bool {
	statement := f.prepare(query)
	if statement == nil {
		return false
	}
	err := statement.QueryRow(args...).Scan(dest...)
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

// openVersion is the FROM and WHERE of the live row of one id. Left alone, SQLite may scan the index of _upper.
func openVersion(entity snapshot.Declaration) (table, where string) {
	table = fmt.Sprintf(`"<ns>_%s" INDEXED BY "_<ns>_%[1]s_open"`, entity.Name)
	return table, `_upper IS NULL AND "` + strings.Join(entity.ID, `" = ? AND "`) + `" = ?`
}

// Get reads the fields of a row into dest, and reports whether it exists.
func (f *Fold) Get(entity snapshot.Declaration, id []any, dest ...any) bool {
	fields := strings.Join(entity.Columns()[len(entity.ID):], `", "`)
	table, where := openVersion(entity)
	return f.Lookup(`SELECT "`+fields+`" FROM `+table+` WHERE `+where, id, dest...)
}

// Put writes a row: its id, and then its fields.
func (f *Fold) Put(entity snapshot.Declaration, row ...any) {
	f.Delete(entity, row[:len(entity.ID)]...)
	places := strings.Repeat("?, ", len(row))
	insert := fmt.Sprintf(`INSERT INTO "<ns>_%s" VALUES (NULL, %s?, NULL)`, entity.Name, places)
	f.Exec(insert, slices.Concat(row, []any{f.block.Number})...)
}

// Delete deletes a row, if it exists.
func (f *Fold) Delete(entity snapshot.Declaration, id ...any) {
	table, where := openVersion(entity)
	f.Exec(`UPDATE `+table+` SET _upper = ? WHERE `+where, slices.Concat([]any{f.block.Number}, id)...)
}

// Tip returns the block through which the state is complete; 0 if nothing is folded.
func (f *Fold) Tip() (tip int64) {
	f.Lookup(`SELECT value ->> 'lastToBlock' FROM _<ns>_cursor`, nil, &tip)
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
	const record = `INSERT OR REPLACE INTO _<ns>_seam VALUES ('retentionEnforcement', json_object('format', 1, 'floor', ?))`
	f.Exec(record, floor)
}
