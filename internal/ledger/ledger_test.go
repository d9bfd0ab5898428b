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
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

func read(t *testing.T, text string) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Read(strings.NewReader(text), layout.LedgerName, format.Limits{})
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
	l := read(t, `{"layout": 1, "later": {"n": 12345678901234567890},
		"pins": {"kept": {"since": "2026-01-01T00:00:00Z", "by": "ci"}, "gone": {"since": "2026-01-01T00:00:00Z", "by": "x"}},
		"digests": {"same": {"contentHash": "a", "rows": 1}, "replaced": {"contentHash": "b", "rows": 2}}}`)
	l.Bytes = 7
	delete(l.Pins, "gone")
	l.Digests["replaced"] = ledger.Digest{ContentHash: "c"}
	const want = `{"bytes":7,"digests":{"replaced":{"contentHash":"c"},"same":{"contentHash":"a","rows":1}},` +
		`"later":{"n":12345678901234567890},"layout":1,"pins":{"kept":{"by":"ci","since":"2026-01-01T00:00:00Z"}}}`
	if got := compact(t, l); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyWhatAnOlderReleaseWouldMisreadRaisesTheLayout(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*ledger.Ledger)
		layout int
	}{
		"a digest":       {func(l *ledger.Ledger) { l.Digests["g"] = ledger.Digest{Digest: "d"} }, 1},
		"a label":        {func(l *ledger.Ledger) { l.Labels["main"] = "g" }, 2},
		"a steady floor": {func(l *ledger.Ledger) { l.Digests["g"] = ledger.Digest{Shared: &ledger.Shared{}} }, 2},
		"a withdrawal":   {func(l *ledger.Ledger) { l.Withdraw(ledger.List{}, "g", ledger.WithdrawnBody{}) }, 2},
	} {
		l := read(t, "\ufeff{\"layout\": 1}\r\n")
		test.change(l)
		again := read(t, string(l.Encode()))
		if again.Layout != test.layout || l.LayoutRose() != (test.layout == 2) || again.LayoutRose() {
			t.Errorf("%s: layout %d, rose %v, and again %v", name, again.Layout, l.LayoutRose(), again.LayoutRose())
		}
	}
}

// A listSite has only the list, and counts how often that is read.
type listSite struct {
	list  ledger.List
	reads int
}

func (s *listSite) Open(context.Context, string) (io.ReadCloser, error) {
	s.reads++
	if s.list == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(s.list.Encode())), nil
}

func TestTheLedgerStaysSmallAndTheListIsReadOnlyForItsRange(t *testing.T) {
	l, site := ledger.New(), &listSite{list: ledger.List{}}
	for cut := int64(1000); cut < 7000; cut += 2 {
		l.Withdraw(site.list, "g", ledger.WithdrawnBody{ContentHash: fmt.Sprint("hash", cut), Cut: cut})
	}
	if size, count := len(l.Encode()), l.Withdrawals["g"].Count; size > 300 || count != 3000 {
		t.Errorf("the ledger has %d bytes and counts %d", size, count)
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
		site.reads = 0
		got, err := l.IsWithdrawn(t.Context(), site, test.key, test.cut, fmt.Sprint("hash", test.cut), format.Limits{})
		if got != test.withdrawn || site.reads != test.reads || err != nil {
			t.Errorf("%+v: got %v and %v after %d reads", test, got, err, site.reads)
		}
	}

	_, err := l.IsWithdrawn(t.Context(), &listSite{}, "g", 1000, "hash1000", format.Limits{})
	if format.Reason(err) != ledger.Unreadable {
		t.Errorf("a missing list gave %v", err)
	}
}
