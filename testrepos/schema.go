package testrepos

import (
	"fmt"
	"strings"

	"github.com/efgit/efgit/format/snapshot"
)

const registrySchema = `
CREATE TABLE IF NOT EXISTS _meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT OR IGNORE INTO _meta VALUES ('schemaVersion', '1');
CREATE TABLE IF NOT EXISTS _generations (indexer TEXT NOT NULL, stream TEXT NOT NULL, processor TEXT NOT NULL,
	createdAt INTEGER NOT NULL, bundle BLOB, PRIMARY KEY (indexer, stream, processor));
CREATE TABLE IF NOT EXISTS _generation_slots (indexer TEXT PRIMARY KEY, canonicalStream TEXT, canonicalProcessor TEXT,
	successorStream TEXT, successorProcessor TEXT, predecessorStream TEXT, predecessorProcessor TEXT, revision TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS _generation_streams (indexer TEXT NOT NULL, stream TEXT NOT NULL, PRIMARY KEY (indexer, stream));
CREATE TABLE IF NOT EXISTS _stream_coverage (indexer TEXT NOT NULL, stream TEXT NOT NULL, source TEXT NOT NULL,
	config TEXT NOT NULL, startBlock INTEGER NOT NULL, latestBlock INTEGER NOT NULL, lastFromBlock INTEGER NOT NULL,
	lastToBlock INTEGER NOT NULL, PRIMARY KEY (indexer, stream));
CREATE TABLE IF NOT EXISTS _emissions (indexer TEXT NOT NULL, stream TEXT NOT NULL, seq INTEGER NOT NULL,
	removed INTEGER NOT NULL, alive INTEGER NOT NULL, blockNumber INTEGER NOT NULL, blockHash TEXT NOT NULL,
	logIndex INTEGER NOT NULL, transactionHash TEXT NOT NULL, transactionIndex INTEGER NOT NULL, blockTimestamp INTEGER,
	address TEXT NOT NULL, topic0 TEXT, topic1 TEXT, topic2 TEXT, topic3 TEXT, data TEXT NOT NULL,
	PRIMARY KEY (indexer, stream, seq));
CREATE INDEX IF NOT EXISTS _emissions_canonical ON _emissions (indexer, stream, blockNumber, logIndex) WHERE alive = 1;
CREATE INDEX IF NOT EXISTS _emissions_by_address_topic ON _emissions (indexer, stream, address, topic0, blockNumber);
`

// stateSchema returns the statements that create one generation's tables.
func stateSchema(entities []snapshot.Declaration) string {
	var schema strings.Builder
	schema.WriteString(`
CREATE TABLE IF NOT EXISTS _<ns>_blocks (number INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, timestamp INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS _<ns>_cursor ("key" TEXT PRIMARY KEY, "value" TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS _<ns>_seam ("key" TEXT PRIMARY KEY, "value" TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS _<ns>_writer (id INTEGER PRIMARY KEY CHECK (id = 0), token TEXT NOT NULL);`)
	for _, entity := range entities {
		var columns []string
		for _, column := range entity.ID {
			columns = append(columns, `"`+column+`" TEXT NOT NULL`)
		}
		for _, field := range entity.Fields {
			columns = append(columns, `"`+field.Name+`" `+strings.ToUpper(string(field.Storage)))
		}
		fmt.Fprintf(&schema, `
CREATE TABLE IF NOT EXISTS "%[1]s" (_rowid INTEGER PRIMARY KEY AUTOINCREMENT, %[2]s, _lower INTEGER NOT NULL, _upper INTEGER);
CREATE UNIQUE INDEX IF NOT EXISTS "_%[1]s_open" ON "%[1]s" ("%[3]s") WHERE _upper IS NULL;
CREATE INDEX IF NOT EXISTS "_%[1]s_history" ON "%[1]s" ("%[3]s", _lower);
CREATE INDEX IF NOT EXISTS "_%[1]s_lower" ON "%[1]s" (_lower);
CREATE INDEX IF NOT EXISTS "_%[1]s_upper" ON "%[1]s" (_upper);`,
			"<ns>_"+entity.Name, strings.Join(columns, ", "), strings.Join(entity.ID, `", "`))
	}
	return schema.String()
}
