package database

import (
	"context"

	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/produce"
)

// compare checks the database for damage, and compares it with a generation's entry, as verify --db does.
// It downloads the entry's body only if the ledger has no digest of it, or to describe a difference.
func (j Job) compare(ctx context.Context, generation string) error {
	db, err := produce.Open(ctx, j.Path)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Check(ctx); err != nil {
		return err
	}
	witness, err := db.Witness(ctx, produce.AsOf{Generation: generation}, j.Site.Limits)
	if err != nil {
		return err
	}
	publication, err := published.Location{Branch: j.Site}.Open(ctx)
	if err != nil {
		return err
	}
	defer publication.Close()
	catalog, err := publication.Catalog(ctx, "")
	if err != nil {
		return err
	}
	generation, _, err = catalog.Pick(generation)
	if err != nil {
		return err
	}
	entry := catalog.Ledger.State(ctx, catalog.Index.Entries()).Line(generation).Entry
	return witness.Compare(ctx, catalog.Site, entry)
}
