package check

import (
	"context"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// checkPatches finds the faults of the patches that a manifest lists. The manifest must have this entry.
func (c *checker) checkPatches(ctx context.Context, entry index.Entry, list []index.Patch) ([]Fault, error) {
	found, err := verify.Patches(ctx, c.catalog.Site, entry, list, c.limits)
	faults := make([]Fault, len(found))
	for i, fault := range found {
		faults[i] = Fault{Fault: fault}
	}
	return faults, err
}
