package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// checkManifests finds each manifest that a tab would take for other news than the index has.
// A host caches each file by itself, so on a served site a difference may pass, and is only a warning.
func (c *checker) checkManifests(ctx context.Context) (faults []Fault, err error) {
	if c.catalog.Ledger.Layout < ledger.Layout {
		return nil, nil
	}
	for line := range c.state.Lines() {
		if !ledger.HasManifest(line.Key) {
			continue
		}
		path, want := index.ManifestPath(line.Key), ledger.Manifest(line, c.catalog.Index)
		got, err := verify.ReadManifest(ctx, c.catalog.Site, line.Key, c.limits)
		const mend = " `efgit restore` writes it again."
		switch {
		case errors.Is(err, fs.ErrNotExist):
			faults = append(faults, newFault(ManifestMismatch, path, "it is missing."+mend))
		case format.Reason(err) != "":
			faults = append(faults, faultOf(path, err))
		case err != nil:
			return nil, err
		case got.HasEntry(want.Entry) && got.Epoch == want.Epoch && got.Digest == want.Digest:
		case c.location.IsServed():
			c.warn(ManifestMismatch, path, "it differs from the index, as it may while a cache has one of the two")
		default:
			faults = append(faults, newFault(ManifestMismatch, path, "its entry, epoch or digest is not the index's."+mend))
		}
	}
	return faults, nil
}

// compareEpochs finds a fault at each location that has missed a rollback or a correction.
func compareEpochs(outcomes []Outcome) {
	var reports []*Report
	for _, o := range outcomes {
		if o.Err == nil {
			reports = append(reports, o.Report)
		}
	}
	for _, ours := range reports {
		for _, entry := range ours.state.Entries() {
			epochAt := func(r *Report) int64 { return r.state.Line(entry.Key).Epoch }
			ahead := slices.MaxFunc(reports, func(a, b *Report) int { return cmp.Compare(epochAt(a), epochAt(b)) })
			if epochAt(ahead) == epochAt(ours) {
				continue
			}
			const problem = "%s is in epoch %d here, and in epoch %d at %s, so this copy has missed a rollback or a correction. " +
				"A mirror catches up on the next run that names it, and the first repository with `efgit restore --from-repo`."
			ours.fault(LowerEpoch, index.FileName, problem, entry, epochAt(ours), epochAt(ahead), ahead.Name)
			ours.OK = false
		}
	}
}
