package verify

import (
	"errors"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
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
}

// attempt takes any error that is not a refusal for a failure to fetch.
func attempt(location string, err error) Attempt {
	if r, ok := errors.AsType[*format.Refusal](err); ok {
		return Attempt{Printable(location), r.Reason, describe(r)}
	}
	return Attempt{Printable(location), Unreachable, err.Error()}
}

func describe(r *format.Refusal) string {
	if r.Fix == "" {
		return r.Problem
	}
	return r.Problem + ". " + r.Fix
}

// mostTelling returns the first attempt whose reason comes earliest in the ranking.
func mostTelling(attempts []Attempt, ranking ...string) Attempt {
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
