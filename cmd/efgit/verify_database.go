package main

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

const databaseMismatch = "database-mismatch"

// compareWithDatabase compares each chosen snapshot that the database can answer for. If that is none, it refuses.
func (cmd *verifyCmd) compareWithDatabase(
	ctx context.Context,
	c *console,
	site verify.Site,
	chosen *index.Index,
	bundle []byte,
	v *verdict,
) error {
	db, err := openDatabase(ctx, c, cmd.DB)
	if err != nil {
		return err
	}
	defer db.Close()
	var unanswered error
	for generation, e := range chosen.Snapshots() {
		if slices.ContainsFunc(
			v.Faults,
			func(f finding) bool { return f.Path == e.Body && f.Reason != verify.WrongType },
		) {
			continue
		}
		switch err := cmd.compareEntry(ctx, db, site, produce.AsOf{Generation: generation, Bundle: bundle, Block: e.Cut}, e, v); format.Reason(
			err,
		) {
		case produce.UnknownGeneration:
			unanswered = cmp.Or(unanswered, err)
		case produce.NotFolded, produce.FoldedNothing, produce.HistoryNotRetained:
			unanswered = err
			v.warn("not-compared", problemOf(err).Message)
		default:
			if err != nil {
				return err
			}
			v.Compared = append(v.Compared, generation)
		}
	}
	if len(v.Compared)+len(v.Faults) > 0 {
		return nil
	}
	return cmp.Or(
		unanswered,
		error(format.Refuse(produce.UnknownGeneration, "the index has no snapshot to compare with the database")),
	)
}

func (cmd *verifyCmd) compareEntry(
	ctx context.Context,
	db *produce.Database,
	site verify.Site,
	at produce.AsOf,
	e index.Snapshot,
	v *verdict,
) error {
	stored := func() (*verify.State, error) {
		return verify.Load(
			ctx,
			writtenBody(func(ctx context.Context, w io.Writer) error { return db.WriteAsOf(ctx, w, at) }),
			verify.AtCut,
			cmd.limits(),
		)
	}
	ours, err := stored()
	if err != nil && format.Reason(err) != produce.NoDeclarations {
		return err
	}
	published, err := verify.Load(ctx, verify.BodyOf(site, e.Body, e.ContentHash), verify.AtCut, cmd.limits())
	if err != nil {
		return err
	}
	if ours == nil { // with no bundle at hand, the snapshot's declarations are the only ones
		at.Entities = published.Entities
		if ours, err = stored(); err != nil {
			return err
		}
	}
	if ours.Head.TakenAt != e.TakenAt {
		v.fault(
			databaseMismatch,
			e.Body,
			"its last block is %v, and the database's at that cut is %v",
			e.TakenAt,
			ours.Head.TakenAt,
		)
	}
	d := ours.Compare(published, 1)
	for _, change := range d.Declarations {
		v.fault(databaseMismatch, e.Body, "against the database's declarations, %s", change)
	}
	for _, entity := range d.Entities {
		if entity.Differs() {
			v.fault(
				databaseMismatch,
				e.Body,
				"against the database at block %d, %s has %d rows added, %d removed and %d changed, such as: %.300s",
				e.Cut,
				entity.Entity,
				entity.Added,
				entity.Removed,
				entity.Changed,
				entity.Examples[0],
			)
		}
	}
	return nil
}
