package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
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
	var seeds []locatedSeed
	for _, location := range locations {
		seeds = append(seeds, locatedSeed{location: location, site: a.Fetcher})
	}
	return a.admit(ctx, seeds, o)
}

// A locatedSeed has not been read yet.
type locatedSeed struct {
	location string
	site     Site
	refusal  error                   // if not nil, why it is not even to be read
	vet      func(spooledSeed) error // if not nil, a last check of a seed that has passed a tab's
}

func notInstalled(reason, message string) *Admission {
	return &Admission{Status: NotInstalled, Reason: reason, Message: message, Refusals: []Attempt{}}
}

func (a App) admit(ctx context.Context, seeds []locatedSeed, o SeedOptions) (*Admission, error) {
	if _, ok := format.HashDigits(o.Pin); !ok && o.Pin != "" {
		return nil, format.Refuse(format.Usage, "the pin %q is not sha256: and 64 lowercase hex digits", o.Pin)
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
		seeded, err := a.try(ctx, next, o)
		switch {
		case err == nil:
			return &Admission{Status: Installed, Seeded: seeded, Refusals: refusals}, nil
		case seeded != nil || ctx.Err() != nil: // the keeper may have a part of it, so no other is tried
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		refusals = append(refusals, attempt(next.location, err))
	}
	telling := mostTelling(refusals, seedRanking)
	return &Admission{Status: NotInstalled, Reason: telling.Reason, Message: telling.Message, Refusals: refusals}, nil
}

// try installs a seed if the app may take it. An error with no result says why it may not.
func (a App) try(ctx context.Context, from locatedSeed, o SeedOptions) (seeded *Seeded, err error) {
	if from.refusal != nil {
		return nil, from.refusal
	}
	err = readSeed(ctx, BodyOf(from.site, from.location, o.Pin), a.Limits, func(s spooledSeed) error {
		err := a.judge(s, *cmp.Or(o.ReachBackTo, &a.Source.FromBlock))
		if err == nil && from.vet != nil {
			err = from.vet(s)
		}
		if err != nil {
			return err
		}
		seeded = &Seeded{From: Printable(from.location), At: s.ToBlock, ReachesBackTo: s.FromBlock, Events: s.Events}
		seeded.Segments, err = a.keep(ctx, s, o)
		return err
	})
	if r, ok := errors.AsType[*format.Refusal](err); ok && r.Reason == HashMismatch {
		err = format.Refuse(IntegrityMismatch, "it hashes to %s, and the pin is %s", r.Values["contentHash"], o.Pin)
	}
	if errors.Is(err, errHTML) && o.Pin != "" { // a tab checks the pin before it parses
		err = format.Refuse(IntegrityMismatch, "%v, and the pin is %s", err, o.Pin)
	}
	return seeded, err
}

// judge makes a tab's checks in a tab's order, which decides the reason when several apply.
func (a App) judge(s spooledSeed, reachBackTo int64) error {
	if s.Stream != a.Stream() {
		reason, how := a.direction(s.Head)
		return format.Refuse(reason, "%s; its stream is %s, and the app's is %s", how, s.Stream, a.Stream())
	}
	if s.FromBlock > float64(reachBackTo) {
		const problem = "it starts at block %.f, and the app at block %d"
		return format.Refuse(DoesNotReachBack, problem, s.FromBlock, reachBackTo)
	}
	if err := s.Check(s.document(), a.Limits); err != nil {
		return err
	}
	return checkDepth(s.ChainHead, s.ToBlock, float64(a.Config.Finality()))
}

// direction says how a seed of another stream differs from the app's.
func (a App) direction(head *seed.Head) (reason, how string) {
	if chain, other := head.OtherChain(a.Source); other {
		return ChainMismatch, fmt.Sprintf("it is of the chain %.200s, and the app of chain %s", chain, a.Source.ChainID)
	}
	if head.ConfigHash != a.Config.Hash() {
		const differs = "its stream config has the hash %s and a finality of %.f, and the app's has %s and %d"
		return StreamConfig, fmt.Sprintf(differs, head.ConfigHash, head.Finality, a.Config.Hash(), a.Config.Finality())
	}
	if a.indexesMoreThan(head) {
		return SeedCoversLess, "it lacks logs that the app indexes"
	}
	return SeedCoversMore, "it lacks no log that the app indexes, but may hold others"
}

func (a App) indexesMoreThan(head *seed.Head) bool {
	streamHash := func(entry identity.SourceHash) string { return entry.StreamHash }
	// An older database has only the hashes of how logs decode.
	if slices.ContainsFunc(head.Source, func(entry identity.SourceHash) bool { return entry.StreamHash == "" }) {
		return !a.decodesAlike(head.Source, head.ToBlock)
	}
	return lacks(head.Source, a.Source.Hashes, head.ToBlock, streamHash)
}
