package index_test

import (
	"testing"

	"github.com/efgit/efgit/format/index"
)

func TestAChainKeepsItsNewestPatchesWithinItsLimits(t *testing.T) {
	// Each item of the list is {"body":"","size":900,"from":{"cut":0,"digest":""},"to":{"cut":100,"digest":""}} and a comma.
	const cost = 900 + 81
	for snapshotSize, want := range map[int64]int{2*cost - 1: 0, 2 * cost: 1, 20*cost - 1: 9, 20 * cost: 10, 1 << 30: 168} {
		var chain []index.Patch
		for cut := range int64(200) {
			chain = index.Chain(chain, index.Patch{Size: 900, To: index.Point{Cut: 100 + cut}}, snapshotSize)
		}
		if len(chain) != want || want > 0 && chain[0].To.Cut != int64(300-want) {
			t.Errorf("beside a snapshot of %d bytes the chain is %v, want the newest %d", snapshotSize, chain, want)
		}
	}
}
