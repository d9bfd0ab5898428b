package verify

import (
	"context"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
)

// The reasons for which an app refuses a seed, beside those of package seed. None says which side is out of date.
const (
	// SubtreeUnreadable means that the app's own storage for a seed fails.
	SubtreeUnreadable = "subtree-unreadable"
	// SubtreeNotEmpty means that the app's storage has a stream already, so it takes no seed.
	SubtreeNotEmpty = "subtree-not-empty"
	// IntegrityMismatch means that the seed is not the one that --pin names.
	IntegrityMismatch = "integrity-mismatch"
	// ChainMismatch means that the seed is of another chain.
	ChainMismatch = "chain-mismatch"
	// StreamConfig means that the seed has another finality, or other filters.
	StreamConfig = "stream-config"
	// SeedCoversLess means that the seed is of another stream, and lacks logs that the app indexes.
	SeedCoversLess = "seed-covers-less"
	// SeedCoversMore means that the seed is of another stream, although it lacks no log that the app indexes.
	SeedCoversMore = "seed-covers-more"
	// DoesNotReachBack means that the seed starts after the source's first block.
	DoesNotReachBack = "does-not-reach-back"
)

// The statuses of an [Admission].
const (
	Installed    = "installed"
	NotInstalled = "not-installed"
)

// SeedOptions are an app's choices for a seed.
type SeedOptions struct {
	Pin         string // if not empty, the content hash that the seed must have
	ReachBackTo *int64 // the block at which it must start, or before; the source's first if nil
	Keeper      Keeper // if nil, the seed is judged and not kept
	BatchEvents int    // a segment ends at the first new block after this many events; 1,000 if zero
}

// An Admission is what became of a list of seeds.
type Admission struct {
	Status string `json:"status"`
	// Reason and Message are those of the most telling refusal, if no seed was installed.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	*Seeded
	Refusals []Attempt `json:"refusals"` // in the order tried
}

// Seeded describes an installed seed. Its blocks are JavaScript's numbers, because a tab does not ask for whole ones.
type Seeded struct {
	From          string  `json:"from"`
	At            float64 `json:"at"`
	ReachesBackTo float64 `json:"reachesBackTo"`
	Events        int64   `json:"events"`
	Segments      int     `json:"segments"`
}

// Admit installs the first seed, of these URLs or files, that passes every check of a tab. Nothing
// is written before then. A refusal is in the result. An error is a malformed pin, the end
// of ctx, or a failure while installing.
func (a App) Admit(ctx context.Context, locations []string, o SeedOptions) (*Admission, error) {
	seeds := make([]located, len(locations))
	for i, location := range locations {
		seeds[i] = a.locate(location)
	}
	return a.admit(ctx, seeds, o)
}

// A located seed has not been read yet.
type located struct {
	location string
	open     func(context.Context) (io.ReadCloser, error)
	refusal  error                                     // if not nil, why it is not even to be read
	vet      func(cut int64, contentHash string) error // if not nil, a last check of a seed that has passed a tab's
}

func (a App) locate(location string) located {
	open := func(ctx context.Context) (io.ReadCloser, error) { return a.Fetcher.Open(ctx, location) }
	return located{location: location, open: open}
}

func (o SeedOptions) check() error {
	if _, ok := format.HashDigits(o.Pin); !ok && o.Pin != "" {
		return format.Refuse(format.Usage, "the pin %q is not sha256: and 64 lowercase hex digits", o.Pin)
	}
	return nil
}

// seedRanking has the reasons for refusing a seed, the most telling first.
var seedRanking = []string{
	ChainMismatch, StreamConfig, SeedCoversLess, SeedCoversMore, DoesNotReachBack, InsideReorgWindow,
	seed.Incoherent, IntegrityMismatch, format.TooLarge, seed.Unreadable, CORSRedirect, Unreachable,
}

func notInstalled(reason, message string) *Admission {
	return &Admission{Status: NotInstalled, Reason: reason, Message: message, Refusals: []Attempt{}}
}

func (a App) admit(ctx context.Context, seeds []located, o SeedOptions) (*Admission, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if len(seeds) > 0 && o.Keeper != nil {
		has, err := o.Keeper.HasStream(ctx)
		if err != nil {
			return notInstalled(SubtreeUnreadable, err.Error()), context.Cause(ctx)
		}
		if has {
			return notInstalled(SubtreeNotEmpty, "the app has a stream already"), nil
		}
	}
	refusals := []Attempt{}
	for _, next := range seeds {
		s, head, err := a.fetchSeed(ctx, next, o)
		if err != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			refusals = append(refusals, attempt(next.location, err))
			continue
		}
		seeded, err := a.install(ctx, s, head, o)
		s.close()
		if err != nil {
			return nil, err
		}
		seeded.From = Printable(next.location)
		return &Admission{Status: Installed, Seeded: seeded, Refusals: refusals}, nil
	}
	telling := mostTelling(refusals, seedRanking...)
	return &Admission{Status: NotInstalled, Reason: telling.Reason, Message: telling.Message, Refusals: refusals}, nil
}
