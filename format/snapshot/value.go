package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A Value is the JSON of one column, in the one form that a [Writer] gives it, so that equal values have equal bytes.
type Value []byte

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return v[0] == 'n' }

func (v Value) isString() bool { return v[0] == '"' }

func (v Value) isNumber() bool { return v[0] == '-' || '0' <= v[0] && v[0] <= '9' }

// Text returns a string's content, and the JSON of any other value.
func (v Value) Text() string {
	if !v.isString() {
		return string(v)
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	text, _ := jsjson.ParseValid(v).(string)
	return text
}

// Readable returns a value of the field as people want it: a u256 as a string of decimal digits, and any other as it is.
func (f Field) Readable(v Value) Value {
	if !f.U256 || v.IsNull() {
		return v
	}
	n, _ := new(big.Int).SetString(v.Text(), 0)
	return append(n.Append([]byte{'"'}, 10), '"')
}

func checkID(v Value) error {
	switch {
	case !v.isString():
		return fmt.Errorf("is an id and holds %.60s, which is not a string", v)
	case bytes.IndexByte(v, '\\') >= 0 && slices.Contains([]byte(v.Text()), 0):
		return errors.New("is an id and holds a NUL")
	}
	return nil
}

// check refuses what no database can hold in the field, and lowers the case of a blob's digits.
func (f *Field) check(v Value) error {
	ok := v.isString()
	switch {
	case v.IsNull():
		return nil
	case f.Storage == Blob:
		fitsLength := len(v)%2 == 0 && (!f.U256 || len(v) == len(`"0x"`)+64)
		ok = fitsLength && bytes.HasPrefix(v, []byte(`"0x`)) && lowerHex(v[len(`"0x`):len(v)-1])
	case f.Enum != nil:
		ok = ok && slices.Contains(f.Enum, string(v[1:len(v)-1]))
	case f.Storage != Text:
		ok = ok || v.isNumber()
	}
	if !ok {
		return f.misfit(v)
	}
	return nil
}

// strays reports a value that SQLite keeps although it is not of the field's type:
// text among numbers, or a fraction among integers.
func (f *Field) strays(v Value) bool {
	isPointOrExponent := func(c byte) bool { return c == '.' || c == 'e' }
	if f.Storage == Integer && v.isNumber() && slices.ContainsFunc(v, isPointOrExponent) {
		n, _ := strconv.ParseFloat(string(v), 64)
		return n != math.Trunc(n)
	}
	if f.Storage == Integer && v.isString() {
		return !v.isLargeInteger()
	}
	return f.Storage == Real && v.isString()
}

// isLargeInteger reports a string that a [Writer] gives for an integer which a number would round.
func (v Value) isLargeInteger() bool {
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	return err == nil && bytes.Equal(v, appendInteger(nil, n))
}

func (f *Field) misfit(v Value) error {
	return fmt.Errorf("is declared as %s and holds %.80s", f.Type(), v)
}

// hexDigits maps each hex digit to its lower case, and any other byte to 0.
var hexDigits = func() (table [256]byte) {
	for i, c := range []byte("0123456789abcdef") {
		table[c] = c
		table["0123456789ABCDEF"[i]] = c
	}
	return table
}()

func lowerHex(digits []byte) bool {
	for i, c := range digits {
		if hexDigits[c] == 0 {
			return false
		}
		digits[i] = hexDigits[c]
	}
	return true
}
