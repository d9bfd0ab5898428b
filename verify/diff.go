package verify

import (
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/excerpt"
)

// A Difference is what changes from one state to another.
type Difference struct {
	// The blocks that were compared. If they differ, the rows also show what the chain did in between.
	BlockA       int64        `json:"blockA"`
	BlockB       int64        `json:"blockB"`
	SameBlock    bool         `json:"sameBlock"`
	Declarations []string     `json:"declarations"` // one sentence for each change
	Entities     []EntityDiff `json:"entities"`     // every entity of either side
}

// An EntityDiff counts one entity's rows. A row has changed if a field that both sides declare has.
type EntityDiff struct {
	Entity   string    `json:"entity"`
	RowsA    int       `json:"rowsA"`
	RowsB    int       `json:"rowsB"`
	Added    int       `json:"added"`
	Removed  int       `json:"removed"`
	Changed  int       `json:"changed"`
	Examples []RowDiff `json:"examples"`
}

// A RowDiff is one row that differs.
type RowDiff struct {
	Change string      `json:"change"` // added, removed or changed
	ID     []string    `json:"id"`
	Fields []FieldDiff `json:"fields"` // of a changed row, only those that differ
}

// A FieldDiff has a field's JSON on each side, with a u256 in decimal; "" on a side that lacks the row.
type FieldDiff struct {
	Field string `json:"field"`
	A     string `json:"a,omitempty"`
	B     string `json:"b,omitempty"`
}

// Same reports whether the declarations and all rows are equal.
func (d *Difference) Same() bool {
	return len(d.Declarations) == 0 && !slices.ContainsFunc(d.Entities, EntityDiff.Differs)
}

// Differs reports whether any row does.
func (e EntityDiff) Differs() bool { return e.Added+e.Removed+e.Changed > 0 }

// shownLength leaves a u256 and a hash whole.
const shownLength = 100

// String describes the row in one line, such as "changed 0xabc: gold 1 → 2".
// Of a long value it shows the start, or the part that differs.
func (r RowDiff) String() string {
	var id, fields []string
	for _, column := range r.ID {
		id = append(id, excerpt.Start(column, shownLength))
	}
	for _, f := range r.Fields {
		values := excerpt.Start(f.A+f.B, shownLength)
		if f.A != "" && f.B != "" {
			a, b := excerpt.Pair(f.A, f.B, shownLength)
			values = a + " → " + b
		}
		fields = append(fields, f.Field+" "+values)
	}
	text := r.Change + " " + strings.Join(id, ", ")
	if len(fields) == 0 {
		return text
	}
	return text + ": " + strings.Join(fields, ", ")
}
