package index

import "context"

// The reasons that come of comparing a database with what is published.
const (
	// Contradicts refuses a database that does not give an entry's content at that entry's cut.
	Contradicts = "contradicts"
	// Withdrawn refuses content that the operator has declared wrong.
	Withdrawn = "withdrawn"
	// NotCompared warns of an entry that was replaced although nothing could be compared with it.
	NotCompared = "not-compared"
)

// A Witness is the database that an offer comes from. It says whether what was
// published earlier agrees with it. E is [Snapshot] or [Seed].
type Witness[E any] interface {
	// Compare reads the database at the entry's cut, and returns nil if it gives the entry's content.
	// It opens the entry's body on site only if the claim has no digest, or to describe a difference.
	//
	// A difference is a refusal with the reason [Contradicts]. A database that honestly
	// cannot be read at that cut gives a refusal with the reason [NotCompared].
	Compare(ctx context.Context, site Site, claim Claim[E]) error

	// Judge returns a verdict for each claim, from one pass over the database and no body.
	// Of a snapshot it uses Cut, and TakenAt.Hash if that is not empty. Of a seed it uses Coverage.
	Judge(ctx context.Context, claims []Claim[E]) ([]Verdict, error)
}

// A Claim is an entry that was published, with the digest of its rows or events.
type Claim[E any] struct {
	Entry  E
	Digest string // "" if it is not known
}

// A Verdict is what a database says of a claim.
type Verdict int

// The verdicts.
const (
	Unknown Verdict = iota // the claim has no digest, or the database cannot be read at its cut
	Agrees
	Differs
)

// A Ledger is what a site keeps beside its index. A key is a generation, or a seed's stream.
type Ledger interface {
	// DigestOf returns the digest of an entry's body; "" if it is not known.
	DigestOf(key, contentHash string) string
	// IsWithdrawn reports whether the operator has declared a body wrong. An empty key stands for any key and cut.
	IsWithdrawn(ctx context.Context, key string, cut int64, contentHash string) (bool, error)
	// NewestWithdrawn returns the last of a generation's withdrawn snapshots whose cut is at most through.
	// It returns nil if there is none, or if its cut is not greater than above.
	NewestWithdrawn(ctx context.Context, generation string, above, through int64) (*Claim[Snapshot], error)
	// NewestWithdrawnSeed returns the last of a stream's withdrawn seeds, or nil.
	NewestWithdrawnSeed(stream string) *Claim[Seed]
}

// noLedger is that of a plain directory.
type noLedger struct{}

func (noLedger) DigestOf(string, string) string { return "" }

func (noLedger) IsWithdrawn(context.Context, string, int64, string) (bool, error) { return false, nil }

func (noLedger) NewestWithdrawn(context.Context, string, int64, int64) (*Claim[Snapshot], error) {
	return nil, nil
}

func (noLedger) NewestWithdrawnSeed(string) *Claim[Seed] { return nil }
