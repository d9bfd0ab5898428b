package produce

import (
	"errors"
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/verify"
)

// rowChecks find, in the versions that a snapshot is made of, what `verify` would find in the snapshot.
type rowChecks struct {
	*state
	lineLimit int64
	strays    []*stray
}

// A stray is a field that holds values which are not of its type.
type stray struct {
	field   *snapshot.Field
	isLarge bool   // the values are integers that a number would round
	first   string // a description of the first such value
	rows    int
}

func (c *rowChecks) add(entity int, v version, line []byte) error {
	declaration := &c.entities[entity]
	if !v.hasWholeBlocks() {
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
	return nil
}

// strays reports a value that SQLite keeps, and etherfold publishes, although it is not of the field's type.
func strays(field *snapshot.Field, value *sqlconn.Value) bool {
	switch value.Class {
	case sqlconn.Text:
		return field.Storage != snapshot.Text
	case sqlconn.Integer:
		return field.Storage == snapshot.Text || !snapshot.FitsNumber(value.Int)
	case sqlconn.Real:
		fraction := value.Float() != math.Trunc(value.Float())
		return field.Storage == snapshot.Text || field.Storage == snapshot.Integer && fraction
	}
	return false
}

func (c *rowChecks) noteStray(entity *snapshot.Declaration, field *snapshot.Field, v version, value sqlconn.Value) {
	isLarge := value.Class == sqlconn.Integer && field.Storage == snapshot.Integer
	for _, known := range c.strays {
		if known.field == field && known.isLarge == isLarge {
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
	c.strays = append(c.strays, &stray{field: field, isLarge: isLarge, first: first, rows: 1})
}

func (c *rowChecks) warnings() (warnings []format.Warning) {
	for _, s := range c.strays {
		others := ""
		if s.rows > 1 {
			others = fmt.Sprintf(" (%d rows hold such a value)", s.rows)
		}
		message := "%s%s. It is published as it is, and `efgit verify` will report it"
		if s.isLarge {
			message = "%s%s. A tab would round that, so it is published as a string. Declare the field as a u256"
		}
		warnings = append(warnings, warningf(verify.WrongType, message, s.first, others))
	}
	return warnings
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
