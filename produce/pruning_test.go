package produce

import (
	"context"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/verify"
)

// The prune deletes as etherfold does, and stops anywhere. It is harmful if the snapshot changes.
func TestAnUnfinishedPruneIsRefusedIfItChangesPublishedHistory(t *testing.T) {
	outcomes := map[string]int{}
	forSeeds(t, needs.Size(10, 40), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 25, 4, 3)
		write := func(write func(*testrepos.Fold)) {
			fold := must(testrepos.OpenFold(c.path, petProcessor(t, c.finality)))(t)
			write(fold)
			check(t, fold.Close())
		}
		depth := dice.Int64N(c.tip)
		earlier := planOf(t, c.path, Options{History: snapshot.History{Depth: depth + dice.Int64N(2)*dice.Int64N(9)}})
		published := bodyOf(index.FileOf("", []byte(documentOf(t, earlier))))
		options := Options{History: snapshot.History{Depth: depth}}
		intact := documentOf(t, planOf(t, c.path, options))

		write(func(fold *testrepos.Fold) {
			floor, stopsIn := dice.Int64N(earlier.Cut+1), dice.IntN(2)
			for i, entity := range earlier.Entities[:stopsIn+1] {
				limit := map[bool]int{true: dice.IntN(30), false: -1}[i == stopsIn]
				table := `"<ns>_` + entity.Name + `"`
				fold.Exec(`DELETE FROM `+table+` WHERE _rowid IN
					(SELECT _rowid FROM `+table+` WHERE _upper <= ? ORDER BY _upper LIMIT ?)`, floor, limit)
			}
			fold.Exec(`INSERT OR REPLACE INTO _<ns>_seam VALUES ('revertSequence', '1')`)
		})
		plan := planOf(t, c.path, options)
		want := ""
		if documentOf(t, plan) != intact {
			want = UnfinishedPrune
		}
		outcomes[want]++
		err := plan.state.keepsHistory(t.Context(), published, earlier.Floor, earlier.TakenAt.Number)
		if format.Reason(err) != want || want == "" && err != nil {
			t.Errorf("got %v, want %q", err, want)
		}
	})
	if len(outcomes) != 2 && !testing.Short() {
		t.Errorf("the outcomes are only %v", outcomes)
	}
}

func TestAPruneThatHasEndedCostsNoDownload(t *testing.T) {
	sample, _ := newSample(t, 31)
	options := Options{FloorEvery: 24 * time.Hour}
	earlier := planOf(t, sample.Path, options)
	must(sample.Advance(1))(t)
	change(t, sample, func(f *testrepos.Fold) { f.Prune(earlier.Floor - 10_000) })
	unread := verify.Body{Open: func(context.Context) (io.ReadCloser, error) { return nil, io.ErrClosedPipe }}
	plan := planOf(t, sample.Path, options)
	if plan.Floor != earlier.Floor || earlier.Floor == earlier.TakenAt.Number {
		t.Fatalf("the floors are %d and %d, so no history is compared", earlier.Floor, plan.Floor)
	}
	check(t, plan.state.keepsHistory(t.Context(), unread, earlier.Floor, earlier.TakenAt.Number))
}
