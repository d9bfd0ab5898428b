package index

import "context"

// The reasons that come of comparing a candidate with what is published.
const (
	// Contradicts means that a database or a snapshot differs from what is published, at the published cut. Fold
	// again, or vouch for it with --correct.
	Contradicts = "contradicts"
	// Withdrawn means that an entry, a body or a database has a state that a rollback or a correction declared wrong.
	Withdrawn = "withdrawn"
	// NotCompared means that a database or a snapshot cannot be read at the published cut, as when the indexer has
	// pruned that block. To publish, keep more history or give --correct.
	NotCompared = "not-compared"
)

// A Witness is the database or the body that an offered entry comes from.
// It says whether what was published earlier agrees with it.
type Witness interface {
	// Compare reads the witness at the entry's cut, and returns nil if it gives the entry's content.
	// It opens the entry's body on site only if the entry has no digest, or to describe a difference.
	//
	// A difference is a refusal with the reason [Contradicts]. A witness that honestly
	// cannot be read at that cut gives a refusal with the reason [NotCompared].
	Compare(ctx context.Context, site Source, entry Entry) error

	// Judge returns a verdict for each revision, from one pass over the witness and no published body.
	Judge(ctx context.Context, revisions []Revision) ([]Verdict, error)
}

// A Verdict is what a witness says of a revision.
type Verdict int

// The verdicts.
const (
	Unknown Verdict = iota // the revision has no digest, or the witness cannot be read at its cut
	Agrees
	Differs
)
