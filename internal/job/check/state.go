package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/verify"
)

// readLedgers reads the state, and finds the entries that name a withdrawn body.
func (c *checker) readLedgers(ctx context.Context) error {
	own, err := ledger.Load(ctx, c.catalog.Site, c.limits)
	if err != nil {
		return c.Note(layout.LedgerName, "", err)
	}
	c.catalog.Ledger, c.state = own, own.State(ctx, c.Index.Entries())
	production := c.state
	if c.Preview != "" {
		site, err := c.location.Site("")
		if err != nil {
			return err
		}
		theirs, err := ledger.Load(ctx, site, c.limits)
		if err != nil {
			return c.Note(publication.ToProduction+layout.LedgerName, "", err)
		}
		production = theirs.State(ctx, nil)
	}
	if _, err := production.Withdrawals(); err != nil {
		return c.Note(layout.WithdrawnName, "", err)
	}
	c.production = production
	for _, e := range c.state.Entries() {
		switch {
		case !c.isWithdrawn(e):
		case c.Preview != "":
			c.Warn(index.Withdrawn, e.Body(), "the preview's entry of %s is withdrawn. Publish it again.", e)
		case e.IsSeed && own.Layout < ledger.Layout:
			const named = "%s is withdrawn, and the index still names it, so etherfold's own tabs install it. " +
				"The next write takes it out."
			c.Warn(index.Withdrawn, e.Body(), named, e)
		default:
			const named = "the entry of %s names a withdrawn body. Run `efgit rollback` or `efgit publish --correct`."
			c.Fault(index.Withdrawn, e.Body(), named, e)
		}
	}
	return c.checkManifests(ctx)
}

func (c *checker) isWithdrawn(e index.Entry) bool {
	withdrawn, _ := c.production.IsWithdrawn(e.Revision()) // the list has been read
	return withdrawn
}

// checkManifests finds each manifest that a tab would take for other news than the index has.
// A host caches each file by itself, so on a served site a difference may pass, and is only a warning.
func (c *checker) checkManifests(ctx context.Context) error {
	// An earlier layout has no manifests, and the export of one generation has no ledger.
	hasLedger := c.catalog.Ledger.Layout >= ledger.Layout
	c.manifests = map[string][]byte{}
	for line := range c.state.Lines() {
		if !ledger.HasManifest(line.Key) {
			continue
		}
		path, want := index.ManifestPath(line.Key), ledger.Manifest(line, c.Index)
		got, err := verify.ReadManifest(ctx, c.catalog.Site, line.Key, c.limits)
		if err == nil {
			c.manifests[line.Key] = got.Text
		}
		if err == nil && !hasLedger {
			want.Epoch, want.Digest, line.Entry.Digest = got.Epoch, got.Digest, got.Digest
		}
		const mend = " `efgit restore` writes it again."
		switch {
		case errors.Is(err, fs.ErrNotExist) && !hasLedger:
		case errors.Is(err, fs.ErrNotExist):
			c.Fault(ManifestMismatch, path, "it is missing."+mend)
		case err != nil:
			if err := c.Note(path, "", err); err != nil {
				return err
			}
		case got.Says(want):
			faults, err := verify.Patches(ctx, c.catalog.Site, line.Entry, got.Patches, c.limits)
			if err != nil {
				return err
			}
			c.Faults = append(c.Faults, faults...)
		case c.location.IsServed():
			c.Warn(ManifestMismatch, path, "it differs from the index, as it may while a cache has one of the two")
		default:
			c.Fault(ManifestMismatch, path, "its entry, epoch or digest is not the index's."+mend)
		}
	}
	return nil
}

// checkSignatures finds each entry that a tab with the keys would refuse. A generation from before
// the first signature is only a warning, unless it was asked for: its builds pin no key.
func (c *checker) checkSignatures() {
	if !c.Keys.Any() || c.Preview != "" {
		return
	}
	entries := c.state.Entries()
	isSigned := func(e index.Entry) bool { return c.Keys.Signed(c.manifests[e.Key]) }
	hasSigned := slices.ContainsFunc(entries, func(e index.Entry) bool { return !e.IsSeed && isSigned(e) })
	names := len(c.Labels) > 0 || c.Generation != "" || c.Bundle != nil
	for _, e := range entries {
		path := index.ManifestPath(e.Key)
		neverSigned := !c.catalog.Ledger.Signed[e.Key] && !signature.Has(c.manifests[e.Key])
		switch {
		case isSigned(e):
		case hasSigned && neverSigned && (!names || !slices.Contains(c.chosen, e.Key)):
			c.Warn(signature.Unsigned, path, "%s is from before the publication was signed", e)
		default:
			const problem = "none of the keys has signed the manifest of %s, so a tab that pins them refuses this location"
			c.Fault(signature.Unsigned, path, problem, e)
		}
	}
}

// compareEpochs finds a fault at each location that has missed a rollback or a correction.
func compareEpochs(all []*Report) {
	reports := slices.DeleteFunc(slices.Clone(all), func(r *Report) bool { return r.Err != nil })
	for _, ours := range reports {
		for _, entry := range ours.state.Entries() {
			epochAt := func(r *Report) int64 { return r.state.Line(entry.Key).Epoch }
			ahead := slices.MaxFunc(reports, func(a, b *Report) int { return cmp.Compare(epochAt(a), epochAt(b)) })
			if epochAt(ahead) == epochAt(ours) {
				continue
			}
			const problem = "%s is in epoch %d here, and in epoch %d at %s, so this copy has missed a rollback or a correction. " +
				"A mirror catches up on the next run that names it, and the first repository with `efgit restore --from-repo`."
			ours.Fault(LowerEpoch, index.FileName, problem, entry, epochAt(ours), epochAt(ahead), ahead.Name)
		}
	}
}
