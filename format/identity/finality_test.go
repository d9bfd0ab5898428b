package identity_test

import (
	"testing"

	"github.com/efgit/efgit/format/identity"
)

func TestFinalityOf(t *testing.T) {
	hashesOn := func(chain string) []identity.SourceHash {
		source, err := identity.ParseSource([]byte(`{"chainId":"` + chain + `","contracts":{"abi":[]}}`))
		if err != nil {
			t.Fatal(err)
		}
		return source.Hashes
	}
	published := []string{"another", identity.Stream(hashesOn("1"), identity.Config{}.WithFinality(12))}
	if blocks, found := identity.FinalityOf(published, hashesOn("1"), identity.Config{}); !found || blocks != 12 {
		t.Errorf("got %d, %v; want 12", blocks, found)
	}
	if blocks, found := identity.FinalityOf(published, hashesOn("10"), identity.Config{}); found {
		t.Errorf("got %d for another chain", blocks)
	}
}
