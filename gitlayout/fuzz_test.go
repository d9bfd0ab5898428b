package gitlayout

import (
	"reflect"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

func FuzzTrailers(f *testing.F) {
	f.Add("a\n\nEfgit-Action: prune\nEfgit-Removed: 12 bodies/x\nEfgit-Seed: s\nEfgit-Cut: 1\nEfgit-Note: \"a\\n\"\n")
	f.Add("\" \x00\xff")
	f.Fuzz(func(t *testing.T, text string) {
		parseMessage(text).Records()
		revision := index.Revision{Generation: "x" + text, Stream: text, Body: text, Cut: 1}
		e := Event{Action: "x" + text, Prefix: text, Note: text, Run: text, Added: []Body{{text, 1}},
			Entries: []Fact{{Revision: revision, Lowered: true}}}
		if got := parseMessage(e.message(text)); !reflect.DeepEqual(got, e) {
			t.Errorf("wrote %#v, read %#v", e, got)
		}
	})
}

func FuzzSummary(f *testing.F) {
	const entries = `[{"generation":"g","stream":"s"},{"stream":"s","lost":true}]`
	f.Add(`{"tip":"a"}` + "\n" + `{"action":"publish","entries":` + entries + `}`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = readSummaryText(text, format.Limits{}, func(e Event) error {
			if n := len(e.Records()); n == 0 || n > max(1, len(e.Entries)) {
				t.Errorf("%d records for %#v", n, e)
			}
			return nil
		})
	})
}
