package verify

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
)

// The reasons for which an app refuses a seed, beside those of package seed. None says which side is out of date.
const (
	SubtreeUnreadable = "subtree-unreadable" // the app's own storage fails
	SubtreeNotEmpty   = "subtree-not-empty"  // the app's storage has a stream already
	IntegrityMismatch = "integrity-mismatch" // it is not the pinned one
	ChainMismatch     = "chain-mismatch"
	StreamConfig      = "stream-config"    // another finality, or other filters
	SeedCoversLess    = "seed-covers-less" // it lacks logs that the app indexes
	SeedCoversMore    = "seed-covers-more" // it is of another stream, and lacks none
	DoesNotReachBack  = "does-not-reach-back"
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
		seeds[i] = located{
			location,
			func(ctx context.Context) (io.ReadCloser, error) { return a.Fetcher.Open(ctx, location) },
		}
	}
	return a.admit(ctx, seeds, o)
}

// A located seed has not been read yet.
type located struct {
	location string
	open     func(context.Context) (io.ReadCloser, error)
}

func (o SeedOptions) check() error {
	if _, ok := format.HashDigits(o.Pin); !ok && o.Pin != "" {
		return format.Refuse(format.Usage, "the pin %q is not sha256: and 64 lowercase hex digits", o.Pin)
	}
	return nil
}

func (a App) admit(ctx context.Context, seeds []located, o SeedOptions) (*Admission, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	result := &Admission{Status: NotInstalled, Refusals: []Attempt{}}
	if len(seeds) > 0 && o.Keeper != nil {
		if has, err := o.Keeper.HasStream(ctx); err != nil {
			result.Reason, result.Message = SubtreeUnreadable, err.Error()
			return result, context.Cause(ctx)
		} else if has {
			result.Reason, result.Message = SubtreeNotEmpty, "the app has a stream already"
			return result, nil
		}
	}
	for _, candidate := range seeds {
		s, head, err := a.fetchSeed(ctx, candidate, o)
		if err == nil {
			result.Status = Installed
			result.Seeded, err = a.install(ctx, s, head, o)
			result.From = Printable(candidate.location)
			s.close()
			if err != nil {
				return nil, err
			}
			return result, nil
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		result.Refusals = append(result.Refusals, attempt(candidate.location, err))
	}
	telling := mostTelling(
		result.Refusals,
		ChainMismatch,
		StreamConfig,
		SeedCoversLess,
		SeedCoversMore,
		DoesNotReachBack,
		InsideReorgWindow,
		seed.Incoherent,
		IntegrityMismatch,
		format.TooLarge,
		seed.Unreadable,
		Unreachable,
	)
	result.Reason, result.Message = telling.Reason, telling.Message
	return result, nil
}

// fetchSeed returns a seed only if the app may take it. The caller closes the spool.
func (a App) fetchSeed(ctx context.Context, candidate located, o SeedOptions) (*spool, *seed.Head, error) {
	s, err := spoolOf(ctx, Body{candidate.open, o.Pin}, a.Limits, false)
	if err != nil {
		return nil, nil, err
	}
	head, err := a.judge(ctx, s, *cmp.Or(o.ReachBackTo, &a.Source.FromBlock))
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, head, nil
}

// judge makes a tab's checks in a tab's order, which decides the reason when several apply.
func (a App) judge(ctx context.Context, s *spool, reachBackTo int64) (*seed.Head, error) {
	head, err := s.head(ctx, a.Limits)
	if r, ok := errors.AsType[*format.Refusal](err); ok && r.Reason == HashMismatch {
		return nil, format.Refuse(
			IntegrityMismatch,
			"it hashes to %s, and the pin is %s",
			r.Values["contentHash"],
			s.ContentHash,
		)
	}
	switch {
	case err != nil:
		return nil, err
	case head.Stream != a.Stream():
		return nil, a.direction(head)
	case head.FromBlock > float64(reachBackTo):
		return nil, format.Refuse(
			DoesNotReachBack,
			"it starts at block %.f, and the app at block %d",
			head.FromBlock,
			reachBackTo,
		)
	}
	if err := s.again(ctx, a.Limits, head.Check); err != nil {
		return nil, err
	}
	return head, checkDepth(head.ChainHead, head.ToBlock, float64(a.Config.Finality()))
}

// direction names how a seed of another stream differs from the app's.
func (a App) direction(head *seed.Head) error {
	const streams = "; its stream is %s, and the app's is %s"
	if chain, other := head.OtherChain(a.Source); other {
		return format.Refuse(
			ChainMismatch,
			"it is of the chain %.200s, and the app of chain %s"+streams,
			chain,
			a.Source.ChainID,
			head.Stream,
			a.Stream(),
		)
	}
	if head.ConfigHash != a.Config.Hash() {
		return format.Refuse(
			StreamConfig,
			"its stream config has the hash %s and a finality of %.f, and the app's has %s and %d"+streams,
			head.ConfigHash,
			head.Finality,
			a.Config.Hash(),
			a.Config.Finality(),
			head.Stream,
			a.Stream(),
		)
	}
	streamHash := func(entry identity.SourceHash) string { return entry.StreamHash }
	less := lacks(head.Source, a.Source.Hashes, head.ToBlock, streamHash)
	if slices.ContainsFunc(head.Source, func(entry identity.SourceHash) bool { return entry.StreamHash == "" }) {
		less = !a.decodesAlike(head.Source, head.ToBlock)
	}
	if less {
		return format.Refuse(SeedCoversLess, "it lacks logs that the app indexes"+streams, head.Stream, a.Stream())
	}
	return format.Refuse(
		SeedCoversMore,
		"it lacks no log that the app indexes, but may hold others"+streams,
		head.Stream,
		a.Stream(),
	)
}
