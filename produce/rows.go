package produce

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A version is one row of an entity's table, with the columns of selectVersions.
type version []sqlconn.Value

// The columns of a version.
const (
	rowidColumn = iota
	lowerColumn
	upperColumn
	firstDeclaredColumn
)

func (v version) rowid() int64 { return v[rowidColumn].Int }

// lower returns the block that wrote the version.
func (v version) lower() int64 { return v[lowerColumn].Int }

// upper returns the first block in which the version is no longer live. An open version has the highest number.
func (v version) upper() int64 {
	if v[upperColumn].Class == sqlconn.Null {
		return math.MaxInt64
	}
	return v[upperColumn].Int
}

func (v version) hasWholeBlocks() bool {
	upper := v[upperColumn].Class
	return v[lowerColumn].Class == sqlconn.Integer && (upper == sqlconn.Integer || upper == sqlconn.Null)
}

func (v version) id(entity *snapshot.Declaration) []sqlconn.Value {
	return v[firstDeclaredColumn:][:len(entity.ID)]
}

func (v version) idText(entity *snapshot.Declaration) (id []string) {
	for _, column := range v.id(entity) {
		id = append(id, string(column.Bytes))
	}
	return id
}

// name tells the operator where to find the version.
func (v version) name(entity *snapshot.Declaration) string {
	const text = "the row %.200q of entity %s (_rowid %d, written in block %d)"
	return fmt.Sprintf(text, v.idText(entity), entity.Name, v.rowid(), v.lower())
}

// A rowEncoder turns versions into lines of a snapshot, and reuses its memory from one to the next.
type rowEncoder struct {
	digest.Hasher
	stored []snapshot.Stored
	line   []byte
}

var storages = [...]snapshot.Storage{
	sqlconn.Integer: snapshot.Integer,
	sqlconn.Real:    snapshot.Real,
	sqlconn.Text:    snapshot.Text,
	sqlconn.Blob:    snapshot.Blob,
}

// encode returns a version's line, which lasts until the next call.
func (e *rowEncoder) encode(entity *snapshot.Declaration, v version) (line []byte, err error) {
	values := v[firstDeclaredColumn:]
	e.stored = slices.Grow(e.stored[:0], len(values))[:len(values)]
	for i := range values {
		value, stored := &values[i], &e.stored[i]
		stored.As, stored.Integer, stored.Real, stored.Bytes = storages[value.Class], value.Int, value.Float(), value.Bytes
	}
	e.line, err = entity.AppendRow(e.line[:0], e.stored)
	return e.line, err
}

// hash returns a version's part of the state digest. A version that no snapshot
// can carry was never published, so it gets a hash that no published row has.
func (e *rowEncoder) hash(entity *snapshot.Declaration, v version) digest.Sum {
	line, err := e.encode(entity, v)
	if err != nil {
		line = binary.AppendVarint([]byte{0}, v.rowid())
	}
	return e.Line(entity.Name, line)
}
