package ledger_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
)

// A site has files by name, and counts how often the list is read.
type site struct {
	files     map[string]string
	listReads int
}

func (s *site) Open(_ context.Context, name string) (io.ReadCloser, error) {
	if name == layout.WithdrawnName {
		s.listReads++
	}
	text, ok := s.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(strings.NewReader(text)), nil
}

func siteWith(ledgerText string) *site {
	return &site{files: map[string]string{layout.LedgerName: ledgerText}}
}

func load(t *testing.T, s *site) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Load(t.Context(), s, format.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func compact(t *testing.T, l *ledger.Ledger) string {
	t.Helper()
	var out bytes.Buffer
	if err := json.Compact(&out, l.Encode()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestUnknownMembersStayWithWhatTheyDescribe(t *testing.T) {
	l := load(t, siteWith(`{"layout": 1, "later": {"n": 12345678901234567890},
		"pins": {"kept": {"since": "2026-01-01T00:00:00Z", "by": "ci"}, "gone": {"since": "2026-01-01T00:00:00Z", "by": "x"}},
		"digests": {"same": {"contentHash": "a", "rows": 1}, "replaced": {"contentHash": "b", "rows": 2}}}`))
	l.Bytes = 7
	delete(l.Pins, "gone")
	l.Digests["replaced"] = ledger.Digest{ContentHash: "c"}
	const want = `{"bytes":7,"digests":{"replaced":{"contentHash":"c"},"same":{"contentHash":"a","rows":1}},` +
		`"later":{"n":12345678901234567890},"layout":1,"pins":{"kept":{"by":"ci","since":"2026-01-01T00:00:00Z"}}}`
	if got := compact(t, l); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnEarlierLayoutRisesWhenItsStateIsSet(t *testing.T) {
	l := load(t, siteWith("\ufeff{\"layout\": 1}\r\n"))
	if l.Layout != 1 {
		t.Fatalf("read layout %d", l.Layout)
	}
	l.Set(l.State(t.Context(), nil).Label("g", "main"))
	if got, want := compact(t, l), `{"layout":3,"bytes":0,"labels":{"main":"g"}}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// siteWithWithdrawals has withdrawn 3,000 snapshots of the generation g, at the even cuts from 1,000 on.
func siteWithWithdrawals(t *testing.T) *site {
	var later []index.Revision
	for cut := int64(1000); cut < 7000; cut += 2 {
		later = append(later, index.Revision{Generation: "g", Cut: cut, ContentHash: fmt.Sprint("hash", cut)})
	}
	l, good := ledger.New(), index.Entry{Key: "g", Snapshot: index.Snapshot{Cut: 998, ContentHash: "good"}}
	wrong := index.Entry{Key: "g", Snapshot: index.Snapshot{Cut: 6998, ContentHash: "hash6998"}}
	target := publication.Target{Snapshot: good, Later: later}
	state, _, err := l.State(t.Context(), []index.Entry{wrong}).Rollback(publication.Act{}, target)
	if err != nil {
		t.Fatal(err)
	}
	l.Set(state.Release("g"))
	list, err := ledger.EncodeList(state)
	if err != nil {
		t.Fatal(err)
	}
	if size, count := len(l.Encode()), l.Withdrawals["g"].Count; size > 400 || count != 3000 {
		t.Errorf("the ledger has %d bytes and counts %d", size, count)
	}
	return &site{files: map[string]string{layout.LedgerName: string(l.Encode()), layout.WithdrawnName: string(list)}}
}

func TestTheLedgerStaysSmallAndTheListIsReadOnlyForItsRange(t *testing.T) {
	s := siteWithWithdrawals(t)
	isWithdrawn := func(key string, cut int64) (bool, error) {
		revision := index.Revision{Generation: key, Cut: cut, ContentHash: fmt.Sprint("hash", cut)}
		return load(t, s).State(t.Context(), nil).IsWithdrawn(revision)
	}
	for _, test := range []struct {
		key       string
		cut       int64
		withdrawn bool
		reads     int
	}{
		{"g", 999, false, 0}, {"g", 1000, true, 1}, {"g", 1001, false, 1},
		{"g", 6998, true, 0}, {"g", 7000, false, 0}, {"other", 1000, false, 0},
	} {
		s.listReads = 0
		got, err := isWithdrawn(test.key, test.cut)
		if got != test.withdrawn || s.listReads != test.reads || err != nil {
			t.Errorf("%+v: got %v and %v after %d reads", test, got, err, s.listReads)
		}
	}

	delete(s.files, layout.WithdrawnName)
	if _, err := isWithdrawn("g", 1000); format.Reason(err) != ledger.Unreadable {
		t.Errorf("a missing list gave %v", err)
	}
}

func FuzzLedger(f *testing.F) {
	f.Add(`{"layout":1,"bytes":3,"pins":{"a":{"since":"2026-09-01T00:00:00Z"}},` +
		`"holds":{"b":{"entry":{"cut":1}}},"preview":{"name":"x"}}`)
	f.Add(`{"layout":1,"pins":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		l, err := ledger.Load(t.Context(), siteWith(text), format.Limits{})
		if err != nil {
			return
		}
		l.Set(l.State(t.Context(), nil))
		if again := load(t, siteWith(string(l.Encode()))); len(again.Pins) != len(l.Pins) || again.Bytes != l.Bytes {
			t.Errorf("%q does not survive being written", text)
		}
	})
}
