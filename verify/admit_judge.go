package verify

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
)

// fetchSeed returns a seed only if the app may take it. The caller closes the spool.
func (a App) fetchSeed(ctx context.Context, from located, o SeedOptions) (*spool, *seed.Head, error) {
	if from.refusal != nil {
		return nil, nil, from.refusal
	}
	s, err := spoolOf(ctx, Body{from.open, o.Pin}, a.Limits, false)
	if err != nil {
		return nil, nil, err
	}
	head, err := a.judge(ctx, s, *cmp.Or(o.ReachBackTo, &a.Source.FromBlock))
	if err == nil && from.vet != nil {
		err = a.vet(ctx, s, head, from)
	}
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, head, nil
}

func (a App) vet(ctx context.Context, s *spool, head *seed.Head, from located) error {
	r, err := s.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	contentHash, err := inflate(ctx, bufio.NewReader(r), a.Limits).finish()
	if err != nil {
		return err
	}
	return from.vet(int64(head.ToBlock), contentHash)
}

// judge makes a tab's checks in a tab's order, which decides the reason when several apply.
func (a App) judge(ctx context.Context, s *spool, reachBackTo int64) (*seed.Head, error) {
	head, err := s.head(ctx, a.Limits)
	if r, ok := errors.AsType[*format.Refusal](err); ok && r.Reason == HashMismatch {
		return nil, format.Refuse(IntegrityMismatch,
			"it hashes to %s, and the pin is %s", r.Values["contentHash"], s.ContentHash)
	}
	switch {
	case err != nil:
		return nil, err
	case head.Stream != a.Stream():
		reason, how := a.direction(head)
		return nil, format.Refuse(reason, "%s; its stream is %s, and the app's is %s", how, head.Stream, a.Stream())
	case head.FromBlock > float64(reachBackTo):
		return nil, format.Refuse(DoesNotReachBack,
			"it starts at block %.f, and the app at block %d", head.FromBlock, reachBackTo)
	}
	if err := s.again(ctx, a.Limits, head.Check); err != nil {
		return nil, err
	}
	return head, checkDepth(head.ChainHead, head.ToBlock, float64(a.Config.Finality()))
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
