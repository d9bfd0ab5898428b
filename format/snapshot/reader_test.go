package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/efgit/efgit/format"
)

const sound = `{"format":2,"processor":"p","savedAt":"","takenAt":{"number":7,"hash":"0x7","timestamp":70},"floor":5,` +
	`"cursor":{"key":"lastSync","value":"{\"context\":{\"source\":[{\"startBlock\":0,\"hash\":\"h1\"}],` +
	`\"config\":\"h2\",\"processor\":\"p\"},` +
	`\"lastFromBlock\":8,\"latestBlock\":20,\"lastToBlock\":8,\"unconfirmedBlocks\":[]}"}}
{"declare":"pet","id":["id"],"fields":[["age","integer"],["photo","blob"]]}
{"block":{"number":5,"hash":"0x5","timestamp":50}}
{"entity":"pet"}
["a",1,"0x00ff"]
["b",2,null]
{"block":{"number":7,"hash":"0x7","timestamp":70}}
{"entity":"pet"}
{"delete":["a"]}
["b",3,null]
`

// replayed returns what a document's replay applies, as text.
func replayed(document []byte, limits format.Limits) (string, error) {
	r, err := NewReader(bytes.NewReader(document), limits)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = r.Replay(func(block format.Block, changes iter.Seq[Change]) error {
		fmt.Fprintf(&text, "%d:", block.Number)
		for c := range changes {
			fmt.Fprintf(&text, " %s%s%s", map[bool]string{true: "-", false: "+"}[c.Delete], c.Entity.Name, c.Row)
		}
		text.WriteString("\n")
		return nil
	})
	return text.String(), err
}

func TestAnySpellingOfADocumentReplaysAlike(t *testing.T) {
	const want = "5: +pet[\"a\" 1 \"0x00ff\"] +pet[\"b\" 2 null]\n7: -pet[\"a\"] +pet[\"b\" 3 null]\n"
	for name, document := range map[string]string{
		"as written":         sound,
		"CRLF, blank lines":  strings.ReplaceAll(sound, "\n", "\r\n \r\n"),
		"no final line feed": strings.TrimSpace(sound),
		"other JSON":         strings.ReplaceAll(sound, `["b",3,null]`, ` [ "\u0062", 3.0e0, null ]`),
	} {
		if got, err := replayed([]byte(document), format.Limits{}); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestEveryRuleOfADocument(t *testing.T) {
	const second = `{"block":{"number":7,"hash":"0x7","timestamp":70}}`
	from := func(start string) string {
		_, rest, _ := strings.Cut(sound, start)
		return start + rest
	}
	for _, c := range []struct{ old, new, reason, words string }{
		{sound, "", Unreadable, "does not begin"},
		{sound, "<html>", Unreadable, "does not begin"},
		{`"format":2`, `"format":1`, Unreadable, "format 2"},
		{`"floor":5`, `"floor":"5"`, Unreadable, "floor"},
		{`"key":"lastSync"`, `"key":"other"`, Invalid, "no cursor"},
		{`\"lastToBlock\":8`, `\"lastToBlock\":6`, Invalid, "below the last block"},
		{`\"unconfirmedBlocks\":[]`, `\"unconfirmedBlocks\":[{\"number\":9,\"hash\":\"0x9\",\"events\":[]}]`, Invalid, "above its cut"},
		{`"declare":"pet"`, `"declare":"_pet"`, Invalid, "_pet"},
		{from(`{"block"`), "", Invalid, "no block"},
		{`{"block":{"number":5`, "[1]\n" + `{"block":{"number":5`, Invalid, "line 3: it comes before the first block"},
		{`"floor":5`, `"floor":4`, Invalid, "the head's floor is 4"},
		{`"hash":"0x5",`, ``, Invalid, "a block needs"},
		{second, strings.Replace(second, ":7,", ":5,", 1), Invalid, "does not come after"},
		{`"0x5"`, `"0x7"`, Invalid, "the hash of an earlier block"},
		{from(second), "", Invalid, "takenAt"},
		{second + "\n" + `{"entity":"pet"}`, second, Invalid, "before its block's first section"},
		{`{"entity":"pet"}`, `{"entity":"cat"}`, Invalid, `"cat" is not declared`},
		{`["b",2,null]`, `{"declare":"cat","id":["id"],"fields":[]}`, Invalid, "a declaration follows"},
		{`["b",2,null]`, `{}`, Invalid, "not a block, a section"},
		{`["b",2,null]`, `["b",2,nu`, Invalid, "line 6: it is not a JSON"},
		{`["b",2,null]`, `["b",2]`, Invalid, "it has 2 values"},
		{`["b",2,null]`, `[null,2,null]`, Invalid, "pet.id"},
		{`["b",2,null]`, `["b",{},null]`, Invalid, "pet.age"},
		{`"0x00ff"`, `"0x0"`, Invalid, "pet.photo"},
		{`["b",2,null]`, `["a",2,null]`, Invalid, "twice"},
		{`["b",3,null]`, `["a",3,null]`, Invalid, "twice"},
		{`["b",2,null]`, `{"delete":["a"]}`, Invalid, "the floor block has a delete"},
		{`{"delete":["a"]}`, `{"delete":["c"]}`, Invalid, "does not exist"},
		{`["b",2,null]`, `["` + strings.Repeat("\xff", 400) + `",2,null]`, format.TooLarge, "line 6 is longer"},
		{`{"delete":["a"]}`, `{"delete":["a","b"]}`, Invalid, "it has 2 values"},
		{`["b",2,null]`, `["` + strings.Repeat("b", 1000) + `",2,null]`, format.TooLarge, "line 6 is longer"},
		{`["b",2,null]`, strings.Repeat("[", 200), format.TooLarge, "line 6"},
	} {
		_, err := replayed([]byte(strings.Replace(sound, c.old, c.new, 1)), format.Limits{Line: 1000})
		if format.Reason(err) != c.reason || !strings.Contains(err.Error(), c.words) {
			t.Errorf("with %.60s for %.60s: got %v, want %s and %q", c.new, c.old, err, c.reason, c.words)
		}
	}
}

// FuzzReader's seeds are the vectors. A blank after a bracket changes nothing, although it takes a row off the fast path.
func FuzzReader(f *testing.F) {
	f.Add([]byte(sound))
	f.Add([]byte(strings.ReplaceAll(sound, `"b"`, `"\n\"\\é\u00e9\/`+"\xff\xed\xa0\x80\x7f"+`"`)))
	files, _ := filepath.Glob("../../testdata/vectors/snapshot/*/history-*.ndjson")
	for _, file := range files {
		document, err := os.ReadFile(file)
		if err == nil && !strings.Contains(file, "driver-quirks") {
			_, err = replayed(document, format.Limits{})
		}
		if err != nil {
			f.Fatalf("%s: %v", file, err)
		}
		f.Add(document)
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		got, err := replayed(document, format.Limits{})
		if err != nil && format.Reason(err) == "" {
			t.Fatalf("%v is no refusal", err)
		}
		spaced, spacedErr := replayed(bytes.ReplaceAll(document, []byte("\n["), []byte("\n[ ")), format.Limits{})
		if got != spaced || format.Reason(err) != format.Reason(spacedErr) {
			t.Errorf("got %q, %v; with blanks %q, %v", got, err, spaced, spacedErr)
		}
	})
}

func TestALineMayBeLongerThanOneRead(t *testing.T) {
	long := strings.Repeat("b", 600<<10)
	got, err := replayed([]byte(strings.ReplaceAll(sound, `["b"`, `["`+long+`"`)), format.Limits{})
	if err != nil || strings.Count(got, long) != 2 {
		t.Errorf("the long id is there %d times: %v", strings.Count(got, long), err)
	}
}

func TestAFailureOfTheSourceIsNoRefusal(t *testing.T) {
	outage := errors.New("outage")
	r, err := NewReader(
		io.MultiReader(strings.NewReader(sound[:len(sound)-5]), iotest.ErrReader(outage)),
		format.Limits{},
	)
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Replay(func(format.Block, iter.Seq[Change]) error { return nil }); !errors.Is(err, outage) {
		t.Errorf("got %v", err)
	}
}
