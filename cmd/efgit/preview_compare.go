package main

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

// exampleRows is how many rows of each kind of change the comment shows for an entity.
const exampleRows = 3

// A baseline is production, and its generation that a preview is compared with, if it has any.
type baseline struct {
	site       index.Site
	index      *index.Index
	generation string
	entry      index.Snapshot
}

// baselineOf picks the generation that against abbreviates, or the one that was published last.
func baselineOf(ctx context.Context, tip *gitlayout.Tip, against string) (*baseline, error) {
	ix, err := tip.Index(ctx, "")
	if errors.Is(err, fs.ErrNotExist) {
		ix = index.New()
	} else if err != nil {
		return nil, err
	}
	p := &baseline{site: tip.Site(""), index: ix}
	// With nothing asked for, the only refusal is that production has no generation yet.
	if p.generation, p.entry, err = pickGeneration(ix, against); err != nil && against != "" {
		return nil, err
	}
	return p, nil
}

// compare gives the note the difference from production. A preview is worth having without one, so a failure is only told.
func (r *review) compare(ctx context.Context, note *previewNote, subject candidate) {
	if note.production == nil {
		return
	}
	body, found := note.production.snapshotOf(subject)
	if note.seedOnly = !found; !found || note.production.generation == "" {
		return
	}
	if note.difference, note.failure = r.difference(ctx, note.production, subject.plan, body); note.failure != nil {
		r.c.warnf("cannot compare with production: %v", note.failure)
	}
}

// snapshotOf returns the snapshot that a candidate offers, or else the one that it borrows.
func (p *baseline) snapshotOf(subject candidate) (verify.Body, bool) {
	for _, o := range subject.offer.Snapshots {
		if o.Generation == subject.generation {
			return verify.Body{Open: func(ctx context.Context) (io.ReadCloser, error) {
				file, err := o.Make(ctx)
				if err != nil {
					return nil, err
				}
				return file.Open()
			}}, true
		}
	}
	entry, found := p.index.Snapshot(subject.generation)
	return verify.BodyOf(p.site, entry.Body, entry.ContentHash), found
}

// difference compares at one block if it can, so that what differs is the code's doing and not the chain's.
func (r *review) difference(
	ctx context.Context,
	p *baseline,
	plan *produce.Plan,
	previewed verify.Body,
) (*verify.Difference, error) {
	c, f := r.c, r.flags
	published := verify.BodyOf(p.site, p.entry.Body, p.entry.ContentHash)
	if plan != nil {
		atProductionsCut := writtenBody(
			func(ctx context.Context, w io.Writer) error { return plan.WriteAsOf(ctx, w, p.entry.Cut) },
		)
		d, err := verify.Diff(ctx, published, atProductionsCut, exampleRows, f.limits())
		if err == nil {
			return d, nil
		}
		// A pull request's copy of production's database is often behind it, and then holds both generations.
		atPreviewsCut := writtenBody(func(ctx context.Context, w io.Writer) error {
			db, err := openDatabase(ctx, c, f.DB)
			if err != nil {
				return err
			}
			defer db.Close()
			return db.WriteAsOf(ctx, w, produce.AsOf{Indexer: plan.Indexer, Generation: p.generation, Block: plan.Cut})
		})
		if d, err := verify.Diff(ctx, atPreviewsCut, previewed, exampleRows, f.limits()); err == nil {
			return d, nil
		}
		c.notef("the database cannot be read at production's cut: %s", problemOf(err).Message)
	}
	return verify.Diff(ctx, published, previewed, exampleRows, f.limits())
}
