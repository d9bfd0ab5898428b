package excerpt

import (
	"strings"
	"testing"
)

func TestPairKeepsTheDifference(t *testing.T) {
	long := strings.Repeat("é", 100)
	for _, c := range []struct{ a, b, wantA, wantB string }{
		{"short a", "short b", "short a", "short b"},
		{"a" + long, "b" + long, "aééééééé…", "bééééééé…"},
		{long + "è", long + "ê", "…ééè", "…ééê"},
		{long, long + "more", "…éé", "…éémore"},
		{long + "a" + long, long + "b" + long, "…ééaééééé…", "…éébééééé…"},
		{"", long, "", "éééééééé…"},
	} {
		if a, b := Pair(c.a, c.b, 8); a != c.wantA || b != c.wantB {
			t.Errorf("got %q and %q, want %q and %q", a, b, c.wantA, c.wantB)
		}
	}
}
