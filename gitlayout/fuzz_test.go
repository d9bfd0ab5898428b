package gitlayout

import (
	"reflect"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

func FuzzTrailers(f *testing.F) {
	f.Add("a\n\nEfgit-Action: prune\nEfgit-Removed: 12 bodies/x\nEfgit-Seed: s\nEfgit-Cut: 1\nEfgit-Note: \"a\\n\"\n")
	f.Add("\" \x00\xff")
	f.Fuzz(func(t *testing.T, text string) {
		parseMessage(text).records()
		e := event{Action: "x" + text, Prefix: text, Note: text, Run: text, Added: []Body{{text, 1}},
			Entries: []entryFact{{Generation: "x" + text, Stream: text, Body: text, Cut: 1, Lowered: true}}}
		if got := parseMessage(e.message(text)); !reflect.DeepEqual(got, e) {
			t.Errorf("wrote %#v, read %#v", e, got)
		}
	})
}

func FuzzLedger(f *testing.F) {
	f.Add(`{"layout":1,"bytes":3,"pins":{"a":{"since":"2026-09-01T00:00:00Z"}},` +
		`"holds":{"b":{"entry":{"cut":1}}},"preview":{"name":"x"}}`)
	f.Add(`{"layout":1,"pins":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		l, err := ledger.Read(strings.NewReader(text), layout.LedgerName, format.Limits{})
		if err != nil {
			return
		}
		r, _ := new(Branch).writeLedger("", l).content.Open()
		again, err := ledger.Read(r, layout.LedgerName, format.Limits{})
		if err != nil || len(again.Pins) != len(l.Pins) || again.Bytes != l.Bytes {
			t.Errorf("%q does not survive being written: %v", text, err)
		}
	})
}

func FuzzSummary(f *testing.F) {
	const entries = `[{"generation":"g","stream":"s"},{"stream":"s","lost":true}]`
	f.Add(`{"tip":"a"}` + "\n" + `{"action":"publish","entries":` + entries + `}`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = readSummaryText(text, format.Limits{}, func(e event) bool {
			if n := len(e.records()); n == 0 || n > max(1, len(e.Entries)) {
				t.Errorf("%d records for %#v", n, e)
			}
			return true
		})
	})
}
