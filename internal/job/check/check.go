// Package check is the whole of `efgit verify`: whether a publication is sound
// and fresh, whether its history kept the promises, and whether a database agrees with it.
package check

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

// The reasons of a fault and of a warning, beside those of the packages that do the checking.
const (
	// HostHeaders means that the host sends no CORS header, or a `Content-Encoding: gzip` that etherfold's older tabs
	// cannot read.
	HostHeaders = "host-headers"
	// ManifestMismatch means that a manifest is missing, or does not say what the index and the ledger say.
	ManifestMismatch = "manifest-mismatch"
	// LowerEpoch means that one location has a lower epoch than another, so it has missed a rollback or a correction.
	LowerEpoch = "lower-epoch"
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

// A Report is what was found at one location.
type Report struct {
	Name string `json:"-"`
	Err  error  `json:"-"` // why the location could not be checked; nothing else then counts
	verify.Report
	Commits  int      `json:"commits,omitempty"`  // that the audit checked
	Compared []string `json:"compared,omitempty"` // the generations whose entries were compared with the database
	Commit   string   `json:"commit,omitempty"`   // the tip, for the next audit's Since

	// These repeat the snapshots' of the first history that has a wrong one, or else of the first.
	LastGood   *index.Revision `json:"lastGood,omitempty"`
	FirstWrong *index.Revision `json:"firstWrong,omitempty"`
	Histories  []History       `json:"histories,omitempty"`
	// BodiesSkipped says that a history was wrong, and that no body was read after that.
	BodiesSkipped bool `json:"bodiesSkipped,omitempty"`

	state publication.State // of the preview, if there is one
}

// Run checks a publication and each of its mirrors, whatever becomes of the others.
// Its own error is that of a damaged database, which can vouch for none.
func Run(ctx context.Context, locations []published.Location, o Options) ([]*Report, error) {
	if o.Database != nil {
		if err := o.Database.Check(ctx); err != nil {
			return nil, err
		}
	}
	var reports []*Report
	for _, location := range locations {
		r := &Report{Report: verify.Report{Faults: []verify.Fault{}, Warnings: []verify.Fault{}}}
		r.Err = (&checker{Options: o, Report: r}).run(ctx, location)
		reports = append(reports, r)
		if o.History != nil { // a mirror has commits of its own, so Since means nothing there
			o.History = &audit.Options{ReadBodies: o.History.ReadBodies}
		}
	}
	compareEpochs(reports)
	return reports, nil
}

// A checker checks one location.
type checker struct {
	Options
	*Report
	location   *published.Publication
	limits     format.Limits
	catalog    published.Catalog // of the preview, if there is one
	production publication.State
	manifests  map[string][]byte // the text of each that could be read, by generation or stream
	chosen     []string          // the generations that the options select
}

func (c *checker) run(ctx context.Context, location published.Location) (err error) {
	location.Fetcher.Warn = func(text string) { c.Warn(HostHeaders, index.FileName, "%s", text) }
	location.Fetcher.CrossOrigin = true
	c.location, err = location.Open(ctx)
	if err != nil {
		return err
	}
	defer c.location.Close()
	c.Name, c.limits = c.location.Name, c.location.Limits
	if err := c.checkCommits(ctx); err != nil {
		return err
	}
	site, err := c.location.Site(c.Preview)
	if err != nil {
		return err
	}
	if err := c.ReadIndex(ctx, site, c.limits); err != nil {
		return err
	}
	if c.Index != nil {
		c.catalog = published.Catalog{Site: site, Index: c.Index, Ledger: ledger.New()}
		return c.checkEntries(ctx)
	}
	if c.Faults[0].Reason == verify.IndexMissing {
		return c.checkUndamaged(ctx)
	}
	return nil
}

func (c *checker) checkEntries(ctx context.Context) error {
	if err := c.readLedgers(ctx); err != nil {
		return err
	}
	c.choose()
	c.checkSignatures()
	if err := c.compareHistories(ctx); err != nil {
		return err
	}
	// The history's digests alone have answered the question, and a large state would keep the operator waiting.
	c.BodiesSkipped = slices.ContainsFunc(c.Histories, History.IsWrong) && !c.History.ReadBodies
	if c.BodiesSkipped {
		return nil
	}
	before := len(c.Faults)
	o := verify.Options{Limits: c.limits, Bundle: c.Bundle, StoredBundles: !c.location.IsServed()}
	err := c.CheckBodies(ctx, c.catalog.Site, o)
	if err == nil && len(c.Faults) == before {
		err = c.checkUndamaged(ctx)
	}
	if err != nil || c.Database == nil {
		return err
	}
	return c.compareWithDatabase(ctx)
}

// checkUndamaged finds what no index can show of itself: that it once had more. An audit finds that too.
func (c *checker) checkUndamaged(ctx context.Context) error {
	if c.location.Tip == nil || c.Preview != "" || c.History != nil {
		return nil
	}
	return c.Note(index.FileName, "", c.location.Tip.CheckUndamaged(ctx))
}
