package published

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// A Catalog is an index, with the ledger that gives its generations their names.
type Catalog struct {
	Site   verify.Site
	Index  *index.Index
	Ledger *ledger.Ledger
}

// ReadCatalog reads a site's index and its ledger. A ledger that is refused counts as an empty one,
// since the rows of a damaged publication are still worth reading. `efgit verify` reports it.
func ReadCatalog(ctx context.Context, site verify.Site, limits format.Limits) (*Catalog, error) {
	ix, err := verify.ReadIndex(ctx, site, limits)
	if err != nil {
		return nil, err
	}
	l, err := ledger.Salvage(ctx, site, limits, nil)
	if err != nil {
		return nil, err
	}
	return &Catalog{site, ix, l}, nil
}

// Catalog reads a preview's catalog, or production's for "".
func (p *Publication) Catalog(ctx context.Context, preview string) (*Catalog, error) {
	site, err := p.Site(preview)
	if err != nil {
		return nil, err
	}
	return ReadCatalog(ctx, site, p.Limits)
}

// Generations returns the generations with an entry that a name stands for: a label's, or else
// all whose digests begin with the name.
func (c *Catalog) Generations(name string) []string {
	labelled, isLabel := c.Ledger.Labels[name]
	var found []string
	for generation := range c.Index.Snapshots() {
		if generation == labelled || !isLabel && strings.HasPrefix(generation, strings.ToLower(name)) {
			found = append(found, generation)
		}
	}
	slices.Sort(found)
	return found
}

// Pick returns the one generation that a label or the start of a digest stands for.
// For "" that is a preview's head, or the generation that was published last.
func (c *Catalog) Pick(name string) (generation string, entry index.Snapshot, err error) {
	found := c.Generations(name)
	switch {
	case name == "":
		generation = c.Ledger.Latest(c.Index)
	case len(found) > 1:
		return "", entry, format.Refuse(format.Usage, "%s is the start of both %s and %s", name, found[0], found[1]).
			Suggest("Give more digits.")
	case len(found) == 1:
		generation = found[0]
	}
	entry, ok := c.Index.Snapshot(generation)
	if !ok {
		return "", entry, c.unknown(name)
	}
	return generation, entry, nil
}

func (c *Catalog) unknown(name string) error {
	problem := "the index has no generation " + name
	if labelled, isLabel := c.Ledger.Labels[name]; isLabel {
		problem = "the label " + name + " points at generation " + labelled + ", which has no entry"
	} else if head := c.Ledger.HeadGeneration(); name == "" && head != "" {
		problem = "the preview's latest push, of generation " + head + ", has no snapshot"
	} else if name == "" {
		problem = "the index has no snapshot"
	}
	known := c.Generations("")
	names := slices.Concat(known, slices.Sorted(maps.Keys(c.Ledger.Labels)))
	return format.Refuse(gitlayout.UnknownGeneration, "%s", problem).
		Suggest("It has: %s.", cmp.Or(strings.Join(names, ", "), "none")).
		With("generations", known)
}

// Body returns the body that an entry of the index names.
func (c *Catalog) Body(entry index.Snapshot) verify.Body {
	return verify.BodyOf(c.Site, entry.Body, entry.ContentHash)
}
