package produce

import (
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/verify"
)

// A stray is a field that holds values which are not of its type.
type stray struct {
	field   *snapshot.Field
	isLarge bool   // the values are integers that a number would round
	first   string // a description of the first such value
	rows    int
}

// strays are those of one snapshot.
type strays []*stray

func (s *strays) add(v version) {
	values := v.row[firstDeclaredColumn+len(v.ID):]
	for i := range values {
		if isStray(&v.Fields[i], &values[i]) {
			s.note(v, &v.Fields[i], values[i])
		}
	}
}

// isStray reports a value that SQLite keeps, and etherfold publishes, although it is not of the field's type.
func isStray(field *snapshot.Field, value *sqlconn.Value) bool {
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

func (s *strays) note(v version, field *snapshot.Field, value sqlconn.Value) {
	isLarge := value.Class == sqlconn.Integer && field.Storage == snapshot.Integer
	for _, known := range *s {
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
	first := fmt.Sprintf("in %s, %s is declared as %s and holds %s", v, field.Name, field.Type(), holds)
	*s = append(*s, &stray{field: field, isLarge: isLarge, first: first, rows: 1})
}

func (s strays) warnings() (warnings []format.Warning) {
	for _, field := range s {
		others := ""
		if field.rows > 1 {
			others = fmt.Sprintf(" (%d rows hold such a value)", field.rows)
		}
		message := "%s%s. It is published as it is, and `efgit verify` will report it"
		if field.isLarge {
			message = "%s%s. A tab would round that, so it is published as a string. Declare the field as a u256"
		}
		warnings = append(warnings, warningf(verify.WrongType, message, field.first, others))
	}
	return warnings
}
