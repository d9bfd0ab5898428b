package verify

import (
	"errors"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/ledger"
)

// The reasons for which nothing could be read from a list of locations.
const (
	// NoLocations means that no location was given.
	NoLocations = "no-locations"
	// Unreachable means that an index, a bundle or a body could not be fetched.
	Unreachable = "unreachable"
)

// An App is what a tab knows before it has read anything.
type App struct {
	Source  *identity.Source
	Config  identity.Config
	Fetcher Fetcher
	Limits  format.Limits
}

// Stream returns the digest that the app computes for itself.
func (a App) Stream() string { return identity.Stream(a.Source.Hashes, a.Config) }

// An Attempt is a location that was of no use.
type Attempt struct {
	Location string `json:"location"`
	Reason   string `json:"reason"`
	Message  string `json:"message"`

	refusal *format.Refusal
}

func attempt(location string, err error) Attempt {
	r := refusalOf(err)
	return Attempt{Printable(location), r.Reason, describe(r), r}
}

// refusalOf gives an error a tab's reason. A tab has one for any answer that is not what it asked for,
// and one for any failure to fetch.
func refusalOf(err error) *format.Refusal {
	r, isRefusal := errors.AsType[*format.Refusal](err)
	switch {
	case errors.Is(err, errHTML):
		return format.Refuse(snapshot.Unreadable, "%v", err)
	case !isRefusal:
		return format.Refuse(Unreachable, "%v", err)
	case r.Reason == index.Unreadable || r.Reason == index.UnreadableManifest || r.Reason == ledger.Unreadable:
		return format.Refuse(snapshot.Unreadable, "%s", r.Problem).Suggest("%s", r.Fix)
	}
	return r
}

// The rankings have the most telling reason first. One that a ranking lacks tells more than all that it has.
var (
	snapshotRanking = []string{format.TooLarge, snapshot.Unreadable, CORSRedirect, Unreachable}
	seedRanking     = []string{
		ChainMismatch, StreamConfig, SeedCoversLess, SeedCoversMore, DoesNotReachBack, InsideReorgWindow,
		seed.Incoherent, IntegrityMismatch, format.TooLarge, seed.Unreadable, CORSRedirect, Unreachable,
	}
)

// mostTelling returns the first of the attempts that rank highest.
func mostTelling(attempts []Attempt, ranking []string) Attempt {
	if len(attempts) == 0 {
		return Attempt{Reason: NoLocations, Message: "no location is given"}
	}
	return slices.MinFunc(attempts, func(a, b Attempt) int {
		return slices.Index(ranking, a.Reason) - slices.Index(ranking, b.Reason)
	})
}

// lacks reports whether some entry of wanted that starts by the last block has no equal in held.
func lacks(held, wanted []identity.SourceHash, last float64, hash func(identity.SourceHash) string) bool {
	has := map[string]bool{}
	for _, entry := range held {
		has[hash(entry)] = true
	}
	return slices.ContainsFunc(wanted, func(entry identity.SourceHash) bool {
		return float64(entry.StartBlock) <= last && !has[hash(entry)]
	})
}

// decodesAlike reports whether logs up to the last block meant the same to another source as to the app's.
func (a App) decodesAlike(other []identity.SourceHash, last float64) bool {
	ours := a.Source.Hashes
	if len(other) == 1 && other[0].StartBlock == 0 && other[0].StreamHash == "" { // one hash of a whole source
		return other[0].Hash == ours[0].LegacyHash
	}
	hash := func(entry identity.SourceHash) string { return entry.Hash }
	return !lacks(other, ours, last, hash) && !lacks(ours, other, last, hash)
}
