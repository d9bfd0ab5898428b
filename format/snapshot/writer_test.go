package snapshot

import (
	"errors"
	"strings"
	"testing"
)

func TestValuesThatCannotBeWritten(t *testing.T) {
	text := func(s string) Stored { return Stored{As: Text, Bytes: []byte(s)} }
	for _, c := range []struct {
		id    Stored
		field Field
		value Stored
		says  string
	}{
		{Stored{}, Field{Storage: Text}, Stored{}, "id is an id"},
		{text("a\x00"), Field{Storage: Text}, Stored{}, "id is an id and holds a NUL"},
		{text("a"), Field{Storage: Text}, text("\xed\xa0\x80"), "not UTF-8"},
		{text("a"), Field{Storage: Text}, Stored{As: Blob}, "stored as blob"},
		{text("a"), Field{Storage: Blob}, text("0x00"), "stored as text"},
		{text("a"), Field{Storage: Blob, U256: true}, Stored{As: Blob, Bytes: make([]byte, 31)}, "31 bytes"},
		{text("a"), Field{Storage: Text, Enum: []string{"cat"}}, text("Cat"), `holds "Cat"`},
	} {
		c.field.Name = "f"
		pet := Declaration{Name: "pet", ID: []string{"id"}, Fields: []Field{c.field}}
		_, err := pet.AppendRow(nil, []Stored{c.id, c.value})
		if _, ok := errors.AsType[*ValueError](err); !ok || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %s", err, c.says)
		}
	}
}

// The numbers are as JSON.stringify gives them.
func TestValuesThatAPlayerCanChooseAreWrittenWhole(t *testing.T) {
	integer := func(n int64) Stored { return Stored{As: Integer, Integer: n} }
	for want, value := range map[string]Stored{
		`"\u0000a\u0000"`:       {As: Text, Bytes: []byte("\x00a\x00")},
		`9007199254740992`:      integer(1 << 53),
		`"9007199254740993"`:    integer(1<<53 + 1),
		`"-9007199254740993"`:   integer(-1<<53 - 1),
		`1000000000000000000`:   integer(1e18),
		`1152921504606847000`:   integer(1 << 60),
		`-9223372036854776000`:  integer(-1 << 63),
		`"9223372036854775807"`: integer(1<<63 - 1),
	} {
		pet := Declaration{Name: "pet", ID: []string{"id"}, Fields: []Field{{Name: "f", Storage: Integer}}}
		line, err := pet.AppendRow(nil, []Stored{{As: Text}, value})
		if err != nil || string(line) != `["",`+want+`]` {
			t.Errorf("got %s, %v; want %s", line, err, want)
		}
	}
}
