package verify

import (
	"context"
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
)

const contradictionFix = "One of the two is wrong. If it is the published one, publish a good database with --correct."

// A copiedSnapshot stands in for the database that it was made from. It knows
// the state only from its takenAt block to its cut, where no row changes.
type copiedSnapshot struct {
	entry  index.Snapshot
	digest func() (string, error)
	limits format.Limits
}

// SnapshotWitness returns a witness that answers from a snapshot's body, for an offer that has no database.
// It calls digest for the body's [SnapshotDigest], perhaps many times.
func SnapshotWitness(
	entry index.Snapshot,
	digest func() (string, error),
	limits format.Limits,
) index.Witness[index.Snapshot] {
	return copiedSnapshot{entry: entry, digest: digest, limits: limits}
}

func (s copiedSnapshot) knows(cut int64) bool {
	return s.entry.TakenAt.Number <= cut && cut <= s.entry.Cut
}

func (s copiedSnapshot) Compare(ctx context.Context, site index.Site, claim index.Claim[index.Snapshot]) error {
	published := claim.Entry
	if !s.knows(published.Cut) {
		const problem = "the entry at cut %d was not compared: this run has no database, and rows have changed since"
		return format.Refuse(index.NotCompared, problem, published.Cut)
	}
	if claim.Digest == "" {
		var err error
		body := BodyOf(site, published.Body, published.ContentHash)
		claim.Digest, err = SnapshotDigest(ctx, body, s.limits)
		if err != nil {
			return uncomparable(err)
		}
	}
	verdicts, err := s.Judge(ctx, []index.Claim[index.Snapshot]{claim})
	if err != nil || verdicts[0] == index.Agrees {
		return err
	}
	const problem = "at cut %d the published snapshot %s and the offered snapshot %s have different states"
	theirs, ours := format.Short(published.ContentHash), format.Short(s.entry.ContentHash)
	return format.Refuse(index.Contradicts, problem, published.Cut, theirs, ours).
		Suggest(contradictionFix).
		With("cut", s.entry.Cut).
		With("publishedCut", published.Cut)
}

func (s copiedSnapshot) Judge(_ context.Context, claims []index.Claim[index.Snapshot]) ([]index.Verdict, error) {
	ours, err := s.digest()
	verdicts := make([]index.Verdict, len(claims))
	for i, claim := range claims {
		blockHash := claim.Entry.TakenAt.Hash
		if claim.Digest != "" && s.knows(claim.Entry.Cut) {
			verdicts[i] = verdictOf(claim.Digest == ours && (blockHash == "" || blockHash == s.entry.TakenAt.Hash))
		}
	}
	return verdicts, err
}

// A copiedSeed stands in for the database that it was made from, over its own coverage.
type copiedSeed struct {
	entry  index.Seed
	body   Body
	limits format.Limits
}

// SeedWitness returns a witness that answers from a seed's body, for an offer that has no database.
func SeedWitness(site Site, entry index.Seed, limits format.Limits) index.Witness[index.Seed] {
	return copiedSeed{entry: entry, body: BodyOf(site, entry.Body, entry.ContentHash), limits: limits}
}

func (s copiedSeed) Compare(ctx context.Context, site index.Site, claim index.Claim[index.Seed]) error {
	published := claim.Entry
	if claim.Digest == "" {
		var err error
		claim.Digest, err = SeedDigest(ctx, BodyOf(site, published.Body, published.ContentHash), s.limits)
		if err != nil {
			return uncomparable(err)
		}
	}
	verdicts, err := s.Judge(ctx, []index.Claim[index.Seed]{claim})
	switch {
	case err != nil || verdicts[0] == index.Agrees:
		return err
	case verdicts[0] == index.Unknown:
		const problem = "the published seed was not compared: the offered one does not cover it"
		return format.Refuse(index.NotCompared, problem)
	}
	const problem = "from block %d to block %d the published seed %s and the offered seed %s have different events"
	theirs, ours := format.Short(published.ContentHash), format.Short(s.entry.ContentHash)
	covered := published.Coverage
	return format.Refuse(index.Contradicts, problem, covered.FromBlock, covered.ToBlock, theirs, ours).
		Suggest(contradictionFix).
		With("cut", s.entry.Coverage.ToBlock).
		With("publishedCut", published.Coverage.ToBlock)
}

func (s copiedSeed) Judge(ctx context.Context, claims []index.Claim[index.Seed]) ([]index.Verdict, error) {
	sums := make([]digest.Sum, len(claims))
	var hasher digest.Hasher
	err := SeedEvents(ctx, s.body, s.limits, func(event *seed.Event) error {
		hash := hasher.Event(event)
		for i, claim := range claims {
			covered := claim.Entry.Coverage
			if covered.FromBlock <= event.BlockNumber && event.BlockNumber <= covered.ToBlock {
				sums[i] = sums[i].Plus(hash)
			}
		}
		return nil
	})
	verdicts := make([]index.Verdict, len(claims))
	for i, claim := range claims {
		ours, theirs := s.entry.Coverage, claim.Entry.Coverage
		if claim.Digest != "" && ours.FromBlock <= theirs.FromBlock && theirs.ToBlock <= ours.ToBlock {
			verdicts[i] = verdictOf(sums[i].String() == claim.Digest)
		}
	}
	return verdicts, err
}

func verdictOf(agrees bool) index.Verdict {
	if agrees {
		return index.Agrees
	}
	return index.Differs
}

// uncomparable turns a fault of a published body into a reason to replace it. A failure of the host stays an error.
func uncomparable(err error) error {
	if format.Reason(err) == "" && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return format.Refuse(index.NotCompared, "the entry was not compared, since its body is not sound: %v", err)
}
