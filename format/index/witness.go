package index

import "context"

// The reasons that come of comparing a candidate with what is published.
const (
	// Contradicts refuses a witness that does not give an entry's content at that entry's cut.
	Contradicts = "contradicts"
	// Withdrawn refuses content that the operator has declared wrong.
	Withdrawn = "withdrawn"
	// NotCompared says that a witness cannot be read at an entry's cut.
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
