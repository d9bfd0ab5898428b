package publish

import (
	"context"
	"errors"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/produce"
)

// DatabaseMoved means that the indexer reverted, pruned or promoted during each of three reads. Run again.
const DatabaseMoved = "database-moved"

// An Input is what a run publishes: a database, or else a directory or a site that is already a publication.
type Input struct {
	DB      string
	Options produce.Options

	From        string
	FromOptions produce.FromOptions

	Note func(text string) // is told of each fresh start; may be nil
}

// Prepared is an input as an offer.
type Prepared struct {
	Offer index.Offer
	Plan  *produce.Plan // nil unless the input is a database
}

// Prepare calls use with the input's offer, which is valid only during the call.
// If use returns [produce.ErrMoved], Prepare plans the database afresh and calls it again.
func (in Input) Prepare(ctx context.Context, use func(Prepared) error) error {
	if in.From != "" {
		ctx, removeDownloads := context.WithCancel(ctx)
		defer removeDownloads()
		offer, err := produce.From(ctx, in.From, in.FromOptions)
		if err != nil {
			return err
		}
		return use(Prepared{Offer: offer})
	}

	db, err := produce.Open(ctx, in.DB)
	if err != nil {
		return err
	}
	defer db.Close()
	const tries = 3
	for try := 1; ; try++ {
		err := in.usePlan(ctx, db, use)
		if !errors.Is(err, produce.ErrMoved) {
			return err
		}
		if try == tries {
			return format.Refuse(DatabaseMoved, "%v, at each of %d tries", err, tries).
				Suggest("Run again, or publish while the indexer is stopped.")
		}
		if in.Note != nil {
			in.Note(err.Error() + "; starting over")
		}
	}
}

func (in Input) usePlan(ctx context.Context, db *produce.Database, use func(Prepared) error) error {
	plan, err := db.Plan(ctx, in.Options)
	if err != nil {
		return err
	}
	defer plan.Close()
	return use(Prepared{Offer: plan.Offer(), Plan: plan})
}
