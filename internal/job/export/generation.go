package export

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// writeGeneration checks the body first: an app ships it for good, and a tab does not check it.
func (e *exporter) writeGeneration(ctx context.Context, site verify.Site) error {
	catalog, err := published.ReadCatalog(ctx, site, e.Limits)
	if err != nil {
		return err
	}
	generation, entry, err := catalog.Pick(e.Generation)
	if err != nil {
		return err
	}
	line := catalog.Ledger.State(ctx, catalog.Index.Entries()).Line(generation)
	if err := verify.CheckEntry(ctx, site, line.Entry, e.Limits); err != nil {
		return err
	}
	alone := index.New()
	alone.SetSnapshot(generation, entry)
	// Its epoch tells a tab that this copy is out of date, once the site has a higher one.
	manifest := ledger.Manifest(line, alone)
	if stored, err := verify.ReadManifest(ctx, site, generation, e.Limits); err == nil && stored.Says(manifest) {
		manifest = *stored
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A signature covers the paths, so a signed copy keeps them. Any other is flat, as etherfold lays it out.
	isSigned := signature.Has(manifest.Text)
	copied := entry
	if !isSigned {
		copied.Body = index.StateBody.Name(entry.ContentHash)
		alone.SetSnapshot(generation, copied)
		manifest.Entry, manifest.Text = alone.Text(generation), nil
	}
	if err := e.copy(ctx, site, entry.Body, copied.Body); err != nil {
		return err
	}
	for i, patch := range manifest.Patches {
		if !isSigned {
			manifest.Patches[i].Body = path.Base(patch.Body)
		}
		if err := e.copy(ctx, site, patch.Body, manifest.Patches[i].Body); err != nil {
			return err
		}
	}
	e.result.Generation = generation
	if err := e.add(index.ManifestPath(generation), bytes.NewReader(manifest.Bytes())); err != nil {
		return err
	}
	return e.add(index.FileName, bytes.NewReader(alone.Bytes()))
}

func (e *exporter) copy(ctx context.Context, site verify.Site, from, to string) error {
	body, err := site.Open(ctx, from)
	if err != nil {
		return err
	}
	defer body.Close()
	return e.add(to, body)
}
