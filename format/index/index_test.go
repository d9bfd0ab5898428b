package index_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

func read(t *testing.T, text string) *index.Index {
	t.Helper()
	ix, err := index.Read(strings.NewReader(text), format.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return ix
}

func Example() {
	ix := index.New()
	ix.SetSeed("c4d1", index.Seed{Stream: "c4d1", Body: "seed-….json.gz", ContentHash: "sha256:…",
		Coverage: index.Coverage{FromBlock: 100, ToBlock: 200}, Events: 7, SavedAt: "2026-09-27T00:00:00.000Z"})
	fmt.Printf("%s", ix.Bytes())
	// Output:
	// {
	// 	"format": 1,
	// 	"snapshots": {},
	// 	"seeds": {
	// 		"c4d1": {
	// 			"stream": "c4d1",
	// 			"body": "seed-….json.gz",
	// 			"contentHash": "sha256:…",
	// 			"coverage": {
	// 				"fromBlock": 100,
	// 				"toBlock": 200
	// 			},
	// 			"events": 7,
	// 			"savedAt": "2026-09-27T00:00:00.000Z"
	// 		}
	// 	}
	// }
}

func TestAnEntryIsReplacedWholeAndAllElseSurvivesInOrder(t *testing.T) {
	ix := read(t, `{"z":"<&>\u2028","snapshots":{"b":{"old":1},"a":{"mine":[1.0,{}]}},"format":1}`)
	ix.SetSnapshot("c", index.Snapshot{})
	ix.SetSnapshot("b", index.Snapshot{
		Stream: "s", Processor: "p", Body: "f", ContentHash: "h",
		TakenAt: format.Block{Number: 1, Hash: "0x", Timestamp: 2}, Floor: 3, Cut: 4, SavedAt: "t",
	})
	want := `{"z":"<&>` + "\u2028" + `","snapshots":{` +
		`"b":{"stream":"s","processor":"p","body":"f","contentHash":"h",` +
		`"takenAt":{"number":1,"hash":"0x","timestamp":2},"floor":3,"cut":4,"savedAt":"t"},` +
		`"a":{"mine":[1,{}]},` +
		`"c":{"stream":"","processor":"","body":"","contentHash":"",` +
		`"takenAt":{"number":0,"hash":"","timestamp":0},"floor":0,"cut":0,"savedAt":""}},"format":1}`
	if got := strings.NewReplacer("\n", "", "\t", "", ": ", ":").Replace(string(ix.Bytes())); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFileAsPeopleSaveItReadsAsAClean(t *testing.T) {
	clean := string(index.New().Bytes())
	if got := read(t, "\ufeff\r\n"+strings.ReplaceAll(clean, "\n", "\r\n")).Bytes(); string(got) != clean {
		t.Errorf("got %q", got)
	}
}

var invalid = map[string]string{
	``:                              index.Unreadable,
	`[]`:                            index.Unreadable,
	`null`:                          index.Unreadable,
	`<html>`:                        index.Unreadable,
	`{"format":"1","snapshots":{}}`: index.Unreadable,
	`{"format":2,"snapshots":{}}`:   index.Unreadable,
	`{"format":[1],"snapshots":{}}`: index.Unreadable,
	`{"format":1,"snapshots":[]}`:   index.Unreadable,
	`{"format":1,"snapshots":{},"seeds":null}`:          index.Unreadable,
	strings.Repeat("[", 200) + strings.Repeat("]", 200): format.TooLarge,
	strings.Repeat(" ", 2000) + "{}":                    format.TooLarge,
}

func TestWhatATabWouldNotTakeIsRefused(t *testing.T) {
	for text, reason := range invalid {
		if _, err := index.Read(strings.NewReader(text), format.Limits{Index: 1000}); format.Reason(err) != reason {
			t.Errorf("%.50q: got %v, want %s", text, err, reason)
		}
	}
}

func TestFlawsNameTheMembers(t *testing.T) {
	const seed = `{"stream":"b","body":"x","contentHash":"h","coverage":{"fromBlock":1.5},"events":1,"savedAt":"t"}`
	got := fmt.Sprint(read(t, `{"format":1,"snapshots":{"a":null},"seeds":{"b":`+seed+`}}`).Flaws())
	const want = `[{a snapshots["a"] is not an object} {b seeds["b"] has no valid coverage.fromBlock, coverage.toBlock}]`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestResolveStaysInsideTheRoot(t *testing.T) {
	for body, want := range map[string]string{
		"state.gz": "previews/a/state.gz", "../../bodies/x": "bodies/x", "a%20b?q#f": "previews/a/a b",
		"../../../x": "", "%2e%2e/%2e%2e/%2e%2e/x": "", "/x": "", "//host/x": "", "https://host/x": "",
		`..\..\..\x`: "", "": "", "../..": "",
	} {
		if got, ok := index.Resolve("previews/a", body); got != want || ok != (want != "") {
			t.Errorf("Resolve(%q) = %q, %v", body, got, ok)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range invalid {
		f.Add([]byte(text))
	}
	const flawed = `{"format":1,"snapshots":{"a":{"body":"../x","cut":1,"takenAt":{"number":1}}},"seeds":{"b":{"coverage":3}}}`
	f.Add([]byte(flawed))
	f.Fuzz(func(t *testing.T, data []byte) {
		ix, err := index.Read(bytes.NewReader(data), format.Limits{})
		if err != nil {
			return
		}
		again := read(t, string(ix.Bytes()))
		if !bytes.Equal(again.Bytes(), ix.Bytes()) || len(again.Flaws()) != len(ix.Flaws()) {
			t.Errorf("%q changes when it is written twice", data)
		}
		for _, body := range ix.Bodies() {
			if file, _ := index.Resolve("a", body); strings.HasPrefix(file, "../") {
				t.Errorf("%q leads out of the root", body)
			}
		}
	})
}
