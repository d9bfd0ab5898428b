package digest

import (
	"math"
	"testing"

	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

// Branches store these for ever. The values are those that `xxhsum -H2` gives for the texts in docs/databases.md.
func TestTheHashesNeverChange(t *testing.T) {
	var h Hasher
	event := &seed.Event{
		BlockNumber: 7, BlockHash: "0xAB", LogIndex: 2, TransactionHash: "0xCd", TransactionIndex: 1,
		Address: "0xEF", Topics: []string{"0x01", "0x02"}, Data: "0x", BlockTimestamp: new(int64(99)),
	}
	values := []snapshot.Value{[]byte(`"0xabc"`), []byte(`"1"`), []byte(`4`)}
	for text, c := range map[string]struct {
		got  Sum
		want string
	}{
		`a row's line`:   {h.Line("pet", []byte(`["0xabc","1",4]`)), "e7b6ba1255cbd3cfae56cd9dcef26b3e"},
		`a row's values`: {h.Row("pet", values), "e7b6ba1255cbd3cfae56cd9dcef26b3e"},
		`an event`:       {h.Event(event), "6d2bc6b8df68cac53f03aec41dae048f"},
	} {
		if c.got.String() != c.want {
			t.Errorf("%s: got %s, want %s", text, c.got, c.want)
		}
	}
}

func TestASumCarriesAndWraps(t *testing.T) {
	one, lowOnes := Sum{Low: 1}, Sum{Low: math.MaxUint64}
	if got := lowOnes.Plus(one); got != (Sum{High: 1}) || got.Minus(one) != lowOnes {
		t.Errorf("got %s", got)
	}
	if got := (Sum{}).Minus(one).String(); got != "ffffffffffffffffffffffffffffffff" {
		t.Errorf("got %s", got)
	}
}
