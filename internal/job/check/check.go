// Package check is the whole of `efgit verify`: whether a publication is sound
// and fresh, whether its history kept the promises, and whether a database agrees with it.
package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

// Options say what to check beside soundness.
type Options struct {
	Preview string

	// Each label must have an entry, and so must Generation and Bundle together. Only
	// those entries are then compared with the database, and each must be within MaxAge.
	Labels     []string
	Generation string // a label, or the start of a digest
	Bundle     []byte
	MaxAge     time.Duration
	Now        time.Time

	Keys     signature.Keys    // with any, production's manifests must be signed by one
	History  *audit.Options    // nil leaves the commits out
	Database *produce.Database // or nil
}

// An Outcome is what came of one location: a report, or else an error.
type Outcome struct {
	Location published.Location
	Report   *Report
	Err      error
}

// Run checks a publication and each of its mirrors, whatever becomes of the others.
// Its own error is that of a damaged database, which can vouch for none.
func Run(ctx context.Context, locations []published.Location, o Options) ([]Outcome, error) {
	if o.Database != nil {
		if err := o.Database.Check(ctx); err != nil {
			return nil, err
		}
	}
	var outcomes []Outcome
	for _, location := range locations {
		report, err := checkOne(ctx, location, o)
		outcomes = append(outcomes, Outcome{location, report, err})
		if o.History != nil { // a mirror has commits of its own, so Since means nothing there
			o.History = &audit.Options{ReadBodies: o.History.ReadBodies}
		}
	}
	compareEpochs(outcomes)
	return outcomes, nil
}

// A checker checks one location.
type checker struct {
	Options
	*Report
	location   *published.Publication
	limits     format.Limits
	catalog    *published.Catalog // of the preview, if there is one
	production publication.State
	manifests  map[string]index.Manifest // that could be read, by generation or stream
}

func checkOne(ctx context.Context, location published.Location, o Options) (*Report, error) {
	r := &Report{Faults: []Fault{}, Warnings: []Fault{}}
	location.Fetcher.Warn = func(text string) { r.warn(HostHeaders, index.FileName, "%s", text) }
	location.Fetcher.CrossOrigin = true
	p, err := location.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	r.Name = p.Name
	if p.Tip != nil {
		r.Commit = p.Tip.Commit()
	}
	c := &checker{Options: o, Report: r, location: p, limits: p.Limits}
	if err := c.run(ctx); err != nil {
		return nil, err
	}
	r.OK = len(r.Faults) == 0
	return r, nil
}

func (c *checker) run(ctx context.Context) error {
	if err := c.checkCommits(ctx); err != nil {
		return err
	}
	site, err := c.location.Site(c.Preview)
	if err != nil {
		return err
	}
	ix, err := verify.ReadIndex(ctx, site, c.limits)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		damage := c.checkUndamaged(ctx)
		c.fault(verify.IndexMissing, index.FileName, "%v", err)
		return damage
	case format.Reason(err) != "":
		c.Faults = append(c.Faults, faultOf(index.FileName, err))
		return nil
	case err != nil:
		return fmt.Errorf("reading %s: %w", index.FileName, err)
	}
	c.count(ix)
	return c.checkEntries(ctx, site, ix)
}

func (c *checker) checkEntries(ctx context.Context, site verify.Site, ix *index.Index) error {
	ledgerFaults, err := c.readLedgers(ctx, site, ix)
	if err != nil {
		return err
	}
	chosen, entryFaults := c.choose()
	entryFaults = append(entryFaults, c.checkSignatures(chosen)...)
	if err := c.compareHistories(ctx, chosen); err != nil {
		return err
	}
	// The history's digests alone have answered the question, and a large state would keep the operator waiting.
	c.BodiesSkipped = c.hasWrongHistory() && !c.History.ReadBodies
	if !c.BodiesSkipped {
		if err := c.checkBodies(ctx); err != nil {
			return err
		}
	}
	c.Faults = append(c.Faults, slices.Concat(ledgerFaults, entryFaults)...)
	if c.Database == nil || c.BodiesSkipped {
		return nil
	}
	return c.compareWithDatabase(ctx, chosen)
}

func (c *checker) checkBodies(ctx context.Context) error {
	o := verify.Options{
		Limits:        c.limits,
		Bundle:        c.Bundle,
		StoredBundles: !c.location.IsServed(),
		Index:         c.catalog.Index,
	}
	report, err := verify.Publication(ctx, c.catalog.Site, o)
	if err != nil {
		return err
	}
	c.Bundles = report.Bundles
	for _, f := range report.Faults {
		c.Faults = append(c.Faults, Fault{Fault: f})
	}
	for _, w := range report.Warnings {
		c.Warnings = append(c.Warnings, Fault{Fault: w})
	}
	return c.checkUndamaged(ctx)
}

// checkUndamaged finds what no index can show of itself: that it once had more. An audit finds that too.
func (c *checker) checkUndamaged(ctx context.Context) error {
	if c.location.Tip == nil || c.Preview != "" || c.History != nil || len(c.Faults) > 0 {
		return nil
	}
	err := c.location.Tip.CheckUndamaged(ctx)
	if format.Reason(err) == "" {
		return err
	}
	c.Faults = append(c.Faults, faultOf(index.FileName, err))
	return nil
}
