package gitlayout

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/format"
)

func readSummaryText(text string, limits format.Limits, visit func(Event) error) error {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return readSummary(&zipped, int64(zipped.Len()), limits, visit)
}

func TestASmallSummaryCannotSpellMuch(t *testing.T) {
	// These events have more values in all than one text may hold, and nothing but their commits differs.
	const events = 50_000
	var honest strings.Builder
	for i := range events {
		const line = `{"commit":"%x","action":"label","target":"g","labels":["a","b","c","d","e","f","g","h","i"]}`
		fmt.Fprintf(&honest, line+"\n", sha1.Sum(fmt.Append(nil, i)))
	}
	for name, c := range map[string]struct {
		lines  string
		limits format.Limits
		reason string
	}{
		"many real events":   {lines: honest.String()},
		"many empty events":  {lines: strings.Repeat("{}\n", 600_000), reason: format.TooLarge},
		"many empty entries": {lines: `{"entries":[` + strings.Repeat("{},", 600_000) + `{}]}`, reason: format.TooLarge},
		"a long note":        {`{"note":"` + strings.Repeat("a", 5000) + `"}`, format.Limits{Index: 1000}, format.TooLarge},
	} {
		read := 0
		err := readSummaryText("{}\n"+c.lines, c.limits, func(Event) error {
			read++
			return nil
		})
		if format.Reason(err) != c.reason || c.reason == "" && read != events {
			t.Errorf("%s: got %v after %d events", name, err, read)
		}
	}
}
