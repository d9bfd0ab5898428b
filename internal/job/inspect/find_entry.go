package inspect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

func nameOf(generation, where string) string { return "generation " + generation + " in " + where }

func snapshotOf(site verify.Site, r index.Revision, where string) Snapshot {
	return Snapshot{nameOf(r.Generation, where), verify.BodyOf(site, r.Body, r.ContentHash), r}
}

// inPublication finds an entry of p, which is the publication now or at a commit. The result's name says where.
func inPublication(ctx context.Context, p *published.Publication, preview, name, where string) (Snapshot, error) {
	catalog, err := p.Catalog(ctx, preview)
	if err != nil {
		return Snapshot{}, err
	}
	generation, entry, err := catalog.Pick(name)
	return snapshotOf(catalog.Site, index.Entry{Key: generation, Snapshot: entry}.Revision(), where), err
}

func (f *Finder) warnIfWithdrawn(ctx context.Context, s Snapshot) error {
	site, err := f.publication.Site("")
	if err != nil {
		return err
	}
	l, err := ledger.Salvage(ctx, site, f.limits(), nil)
	if err != nil {
		return err
	}
	withdrawn, err := l.State(ctx, nil).IsWithdrawn(s.revision)
	if withdrawn {
		message := "the snapshot of " + s.Name + " has been withdrawn as wrong"
		f.Warn(format.Warning{Reason: index.Withdrawn, Message: message})
	}
	return err
}

func (f *Finder) inThePast(ctx context.Context, name, when string) (Snapshot, error) {
	if isHex(when) {
		return f.atCommit(ctx, name, when)
	}
	at, err := f.ParseTime(when)
	if err != nil {
		return Snapshot{}, format.Refuse(format.Usage, "after @ give a commit or a time: %v", err)
	}
	if f.publication.Tip == nil {
		return Snapshot{}, format.Refuse(format.Usage, "a time needs --repo: only a branch has a history")
	}
	preview, generation := f.split(ctx, f.publication, name)
	past, site, err := history.SnapshotAt(ctx, f.publication.Tip, preview, generation, at)
	// A word that names nothing now was taken for a preview that has gone. It may be a label that was lost.
	isGone := name != "" && preview == name && !hasPreview(ctx, f.publication, name)
	if isGone && format.Reason(err) == gitlayout.UnknownGeneration {
		preview = f.Preview
		past, site, err = history.SnapshotAt(ctx, f.publication.Tip, preview, name, at)
	}
	if err != nil {
		return Snapshot{}, err
	}
	const then = "%s as of %s (commit %s)"
	where := fmt.Sprintf(then, cmp.Or(preview, production), at.UTC().Format(time.RFC3339), format.Short(past.Commit))
	return snapshotOf(site, past, where), nil
}

// atCommit takes, for the name "", the snapshot that the commit published.
func (f *Finder) atCommit(ctx context.Context, name, commit string) (Snapshot, error) {
	p, err := f.publication.At(ctx, commit)
	if err != nil {
		return Snapshot{}, err
	}
	preview, generation := f.split(ctx, p, name)
	if name == "" {
		newest, err := newestRecord(ctx, p.Tip)
		if err != nil {
			return Snapshot{}, err
		}
		if newest.Commit == p.Tip.Commit() && newest.Body != "" {
			preview, generation = newest.Preview, newest.Generation
		}
	}
	return inPublication(ctx, p, preview, generation, "commit "+format.Short(p.Tip.Commit()))
}

// newestRecord returns a zero record if the log has none.
func newestRecord(ctx context.Context, tip *gitlayout.Tip) (gitlayout.Record, error) {
	for r, err := range tip.Log(ctx, 1) {
		return r, err
	}
	return gitlayout.Record{}, nil
}

// atLocation reads a body, or the latest generation of an index or its folder.
func (f *Finder) atLocation(ctx context.Context, location string) (Snapshot, error) {
	name, fetcher := verify.Printable(location), f.Location.Fetcher
	info, err := os.Stat(location)
	isFolder := err == nil && info.IsDir() || strings.HasSuffix(name, "/")
	if !isFolder && !strings.HasSuffix(name, ".json") {
		return Snapshot{Name: name, Body: fetcher.Body(location)}, nil
	}
	site, err := fetcher.Site(location, "")
	if err != nil {
		return Snapshot{}, err
	}
	catalog, err := published.ReadCatalog(ctx, site, f.limits())
	if err != nil {
		return Snapshot{}, err
	}
	generation, entry, err := catalog.Pick("")
	return snapshotOf(site, index.Entry{Key: generation, Snapshot: entry}.Revision(), name), err
}
