//go:build unix

package bench

import (
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/produce"
)

// BenchmarkChecks times, in this process, the checks of 500,000 rows that can run by themselves.
// The digest is part of the scan, and quick_check runs beside it: -cpuprofile gives their shares of "snapshot".
func BenchmarkChecks(b *testing.B) {
	state := largeState(b)
	db, err := produce.Open(b.Context(), state.Path)
	succeed(b, err)
	defer db.Close()
	snapshot := func(b *testing.B) (*produce.Plan, index.SnapshotOffer, index.File) {
		plan, err := db.Plan(b.Context(), produce.Options{})
		succeed(b, err)
		offer := plan.Offer().Snapshots[0]
		body, err := offer.Make(b.Context())
		succeed(b, err)
		return plan, offer, body
	}
	earlier, published, body := snapshot(b)
	succeed(b, earlier.Close())
	entry := index.Entry{Key: published.Generation, Snapshot: published.Entry, Digest: body.Digest}
	advance(b, state, dbgen.Hour{Rows: 500})
	later, offer, _ := snapshot(b)
	defer later.Close()

	run := func(name string, step func(b *testing.B) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				succeed(b, step(b))
			}
		})
	}
	run("snapshot", func(b *testing.B) error {
		plan, _, _ := snapshot(b)
		return plan.Close()
	})
	run("compare-after-the-scan", func(b *testing.B) error { return offer.Witness.Compare(b.Context(), nil, entry) })
	run("compare-alone", func(b *testing.B) error {
		witness, err := db.Witness(b.Context(), produce.AsOf{}, format.Limits{})
		succeed(b, err)
		return witness.Compare(b.Context(), nil, entry)
	})
	run("quick_check", func(b *testing.B) error {
		unchecked, err := produce.Open(b.Context(), state.Path)
		succeed(b, err)
		defer unchecked.Close()
		return unchecked.Check(b.Context())
	})
}
