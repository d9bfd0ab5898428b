package produce

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/digest"
	"github.com/efgit/efgit/internal/extsort"
	"github.com/efgit/efgit/internal/sqlconn"
	"github.com/efgit/efgit/verify"
)

// rowChecks find, in the versions that a snapshot is made of, what `verify` would find in the snapshot.
type rowChecks struct {
	*state
	lineLimit int64
	lives     extsort.Sorter[life]
	key       []byte
	strays    []*stray
}

// A life is two words of the hash of a version's entity and id, and then its _lower and its _upper.
type life [4]uint64

// A stray is a field that holds values which are not of its type.
type stray struct {
	field *snapshot.Field
	first string // a description of the first such value
	rows  int
}

func (c *rowChecks) add(entity int, v version, line []byte) error {
	declaration := &c.entities[entity]
	if upper := v[upperColumn].Class; v[lowerColumn].Class != sqlconn.Integer ||
		upper != sqlconn.Integer && upper != sqlconn.Null {
		return c.inconsistent("%s has a _lower or an _upper that is not an integer", v.name(declaration))
	}
	if int64(len(line)) > c.lineLimit {
		const problem = "%s makes a line of %d bytes, and readers take at most %d"
		return format.Refuse(format.TooLarge, problem, v.name(declaration), len(line), c.lineLimit).
			Suggest("Correct the handler that wrote it, or raise --max-line-size here and for every reader.").
			With("entity", declaration.Name).
			With("id", v.idText(declaration)).
			With("limit", c.lineLimit)
	}
	fields := v[firstDeclaredColumn+len(declaration.ID):]
	for i := range fields {
		if strays(&declaration.Fields[i], &fields[i]) {
			c.noteStray(declaration, &declaration.Fields[i], v, fields[i])
		}
	}
	id := c.hashID(declaration, v)
	return c.lives.Add(life{id.High, id.Low, uint64(max(v.lower(), c.floor.Number)), uint64(v.upper())})
}

func (c *rowChecks) hashID(entity *snapshot.Declaration, v version) digest.Sum {
	c.key = append(append(c.key[:0], entity.Name...), 0)
	c.key = appendKey(c.key, v.id(entity))
	return digest.Of(c.key)
}

// strays reports a value that SQLite keeps, and etherfold publishes, although it is not of the field's type.
func strays(field *snapshot.Field, value *sqlconn.Value) bool {
	switch value.Class {
	case sqlconn.Text:
		return field.Storage != snapshot.Text
	case sqlconn.Integer:
		return field.Storage == snapshot.Text
	case sqlconn.Real:
		fraction := value.Float() != math.Trunc(value.Float())
		return field.Storage == snapshot.Text || field.Storage == snapshot.Integer && fraction
	}
	return false
}

func (c *rowChecks) noteStray(entity *snapshot.Declaration, field *snapshot.Field, v version, value sqlconn.Value) {
	for _, known := range c.strays {
		if known.field == field {
			known.rows++
			return
		}
	}
	holds := fmt.Sprintf("%.80q", value.Bytes)
	switch value.Class {
	case sqlconn.Integer:
		holds = fmt.Sprint(value.Int)
	case sqlconn.Real:
		holds = fmt.Sprint(value.Float())
	}
	first := fmt.Sprintf("in %s, %s is declared as %s and holds %s", v.name(entity), field.Name, field.Type(), holds)
	c.strays = append(c.strays, &stray{field: field, first: first, rows: 1})
}

func (c *rowChecks) warnings() (warnings []format.Warning) {
	for _, s := range c.strays {
		others := ""
		if s.rows > 1 {
			others = fmt.Sprintf(" (%d rows hold such a value)", s.rows)
		}
		const message = "%s%s. It is published as it is, and `efgit verify` will report it"
		warnings = append(warnings, warningf(verify.WrongType, message, s.first, others))
	}
	return warnings
}

// finish refuses two versions of one id that are live at one height.
func (c *rowChecks) finish(ctx context.Context) error {
	var previous life
	return c.lives.Each(func(next life) error {
		sameID := next[0] == previous[0] && next[1] == previous[1]
		if sameID && next[2] < previous[3] {
			return c.twoVersions(ctx, digest.Sum{High: next[0], Low: next[1]}, int64(next[2]))
		}
		previous = next
		return nil
	})
}

// twoVersions reads the tables again, to name the id that has this hash.
func (c *rowChecks) twoVersions(ctx context.Context, id digest.Sum, height int64) error {
	for i := range c.entities {
		entity := &c.entities[i]
		var rowids []int64
		err := c.eachLive(ctx, entity, height, height, func(v version) error {
			if c.hashID(entity, v) != id {
				return nil
			}
			rowids = append(rowids, v.rowid())
			if len(rowids) == 1 {
				return nil
			}
			const problem = "the row %.200q of entity %s has two live versions in block %d (_rowid %d and %d)"
			return c.inconsistent(problem, v.idText(entity), entity.Name, height, rowids[0], rowids[1]).
				With("entity", entity.Name).
				With("id", v.idText(entity)).
				With("rowids", rowids)
		})
		if err != nil {
			return err
		}
	}
	return c.inconsistent("a row has two live versions in block %d", height)
}

func (c *rowChecks) close() {
	_ = c.lives.Close() // it holds only a temporary file
}

// unpublishable names the row of a value that a snapshot cannot carry.
func unpublishable(entity *snapshot.Declaration, v version, err error) error {
	bad, ok := errors.AsType[*snapshot.ValueError](err)
	if !ok {
		return err
	}
	return format.Refuse(UnpublishableValue, "in %s, %v", v.name(entity), bad).
		Suggest("Correct the handler that wrote it, or the field's type, and fold again.").
		With("entity", entity.Name).
		With("id", v.idText(entity)).
		With("column", bad.Column).
		With("rowid", v.rowid())
}
