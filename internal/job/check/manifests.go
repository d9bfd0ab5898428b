package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// checkManifests finds each manifest that a tab would take for other news than the index has.
// A host caches each file by itself, so on a served site a difference may pass, and is only a warning.
func (c *checker) checkManifests(ctx context.Context) (faults []Fault, err error) {
	// An earlier layout has no manifests, and the export of one generation has no ledger.
	hasLedger := c.catalog.Ledger.Layout >= ledger.Layout
	c.manifests = map[string]index.Manifest{}
	for line := range c.state.Lines() {
		if !ledger.HasManifest(line.Key) {
			continue
		}
		path, want := index.ManifestPath(line.Key), ledger.Manifest(line, c.catalog.Index)
		got, err := verify.ReadManifest(ctx, c.catalog.Site, line.Key, c.limits)
		if err == nil {
			c.manifests[line.Key] = *got
		}
		if err == nil && !hasLedger {
			want.Epoch, want.Digest, line.Entry.Digest = got.Epoch, got.Digest, got.Digest
		}
		const mend = " `efgit restore` writes it again."
		switch {
		case errors.Is(err, fs.ErrNotExist) && !hasLedger:
		case errors.Is(err, fs.ErrNotExist):
			faults = append(faults, newFault(ManifestMismatch, path, "it is missing."+mend))
		case format.Reason(err) != "":
			faults = append(faults, faultOf(path, err))
		case err != nil:
			return nil, err
		case got.Says(want):
			found, err := c.checkPatches(ctx, line.Entry, got.Patches)
			if err != nil {
				return nil, err
			}
			faults = append(faults, found...)
		case c.location.IsServed():
			c.warn(ManifestMismatch, path, "it differs from the index, as it may while a cache has one of the two")
		default:
			faults = append(
				faults,
				newFault(ManifestMismatch, path, "its entry, epoch or digest is not the index's."+mend),
			)
		}
	}
	return faults, nil
}

// checkSignatures finds each entry that a tab with the keys would refuse. A generation from before
// the first signature is only a warning, unless it was asked for: its builds pin no key.
func (c *checker) checkSignatures(chosen []string) (faults []Fault) {
	if !c.Keys.Any() || c.Preview != "" {
		return nil
	}
	entries := c.state.Entries()
	isSigned := func(e index.Entry) bool { return c.Keys.Signed(c.manifests[e.Key].Text) }
	hasSigned := slices.ContainsFunc(entries, func(e index.Entry) bool { return !e.IsSeed && isSigned(e) })
	names := len(c.Labels) > 0 || c.Generation != "" || c.Bundle != nil
	for _, e := range entries {
		path, m := index.ManifestPath(e.Key), c.manifests[e.Key]
		neverSigned := !c.catalog.Ledger.Signed[e.Key] && !signature.Has(m.Text)
		switch {
		case isSigned(e):
		case hasSigned && neverSigned && (!names || !slices.Contains(chosen, e.Key)):
			c.warn(signature.Unsigned, path, "%s is from before the publication was signed", e)
		default:
			const problem = "none of the keys has signed the manifest of %s, so a tab that pins them refuses this location"
			faults = append(faults, newFault(signature.Unsigned, path, problem, e))
		}
	}
	return faults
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
