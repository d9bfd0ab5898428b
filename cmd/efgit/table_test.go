package main

import (
	"io"
	"strings"
	"testing"
)

func TestALongCellWidensNoOtherRow(t *testing.T) {
	var out strings.Builder
	long := strings.Repeat("x", 1000)
	newConsole(&out, io.Discard, false).table([]string{"NOTE", "N"}, [][]string{{long, "1"}, {"é\tb", "2"}, {"c", ""}})
	if want := "NOTE      N\n" + long + "  1\né\\u0009b  2\nc\n"; out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}

func TestAValueLongerThanAPieceKeepsItsCharactersAndHidesASecret(t *testing.T) {
	for start := pieceSize - 12; start <= pieceSize; start++ {
		var out strings.Builder
		c := newConsole(&out, io.Discard, false)
		c.hide("hunter22")
		filler := strings.Repeat("x", start)
		c.table(nil, [][]string{{filler + "hunter22\u202e€"}})
		if got := strings.TrimPrefix(out.String(), filler); got != "***\\u202e€\n" {
			t.Errorf("after %d bytes: got %.40q", start, got)
		}
	}
}
