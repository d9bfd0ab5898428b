package gitlayout

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/ledger"
)

// A GoodState is a generation's entry and its stream's seed, as one commit had them.
// It is valid while the branch that it came from is open.
type GoodState struct {
	at       *Tip
	time     time.Time
	snapshot entry
	seed     *entry // nil if there was none, or it stood withdrawn

	past      map[string][]pastEntry // of the two slots up to then, by content hash
	withdrawn ledger.List            // by then
}

// Generation returns the whole digest of the generation.
func (g *GoodState) Generation() string { return g.snapshot.slot.digest }

// GoodState finds what a generation had at an earlier commit, and checks its bodies.
// The generation is a label or a digest. The digest and the commit may be abbreviated.
func (b *Branch) GoodState(ctx context.Context, generation, commit string) (*GoodState, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	if err := tip.CheckUndamaged(ctx); err != nil {
		return nil, err
	}
	current, err := tip.generation(ctx, generation)
	if err != nil {
		return nil, err
	}
	then, err := tip.ancestor(ctx, commit)
	if err != nil {
		return nil, err
	}
	good := &GoodState{at: then, past: map[string][]pastEntry{}}
	good.snapshot, err = then.generationByDigest(ctx, current.slot.digest)
	if err != nil {
		return nil, err
	}
	if err := then.checkBody(ctx, "", good.snapshot); err != nil {
		return nil, err
	}
	if err := good.readPast(ctx); err != nil {
		return nil, err
	}
	return good, good.findSeed(ctx)
}

func (g *GoodState) seedSlot() slot { return slot{seed: true, digest: g.snapshot.snapshot.Stream} }

func (g *GoodState) findSeed(ctx context.Context) error {
	in, err := g.at.entries(ctx, "")
	if err != nil {
		return err
	}
	seed, exists := in.bySlot[g.seedSlot()]
	if !exists || g.withdrawn[seed.contentHash()] {
		return nil
	}
	// A bad seed must not stop the way back to a good snapshot.
	err = g.at.checkBody(ctx, "", seed)
	if format.Reason(err) == UnsoundBody {
		return nil
	}
	g.seed = &seed
	return err
}

func (g *GoodState) readPast(ctx context.Context) error {
	commit, err := g.at.b.repo.Commit(ctx, g.at.id)
	if err != nil {
		return err
	}
	g.time = commit.Committer.When
	g.withdrawn, err = g.at.withdrawnSet().all(ctx)
	if err != nil {
		return err
	}
	bySlot, err := g.at.pastEntries(ctx, g.snapshot.slot, g.seedSlot())
	for _, past := range bySlot {
		for _, p := range past {
			g.past[p.contentHash()] = append(g.past[p.contentHash()], p)
		}
	}
	return err
}

// digestOf returns "" if no commit up to then has recorded the digest of an entry's body.
func (g *GoodState) digestOf(e entry) string {
	for _, p := range g.past[e.contentHash()] {
		if p.Digest != "" {
			return p.Digest
		}
	}
	return ""
}

// precedes reports whether a past entry of a branch came after the good state.
func (g *GoodState) precedes(p pastEntry, b *Branch) bool {
	good := g.snapshot
	if p.slot().seed && g.seed != nil {
		good = *g.seed
	}
	earlier := g.past[p.contentHash()]
	// A body that led up to the good state stays good, even if a rollback or a restore has set it again since.
	ledUpTo := len(earlier) > 0 && p.Cut <= good.cut() && !g.withdrawn[p.contentHash()]
	switch {
	case ledUpTo || p.contentHash() == good.contentHash():
		return false
	case b == g.at.b:
		return !slices.ContainsFunc(earlier, func(e pastEntry) bool { return e.commit == p.commit })
	case len(earlier) > 0:
		return g.withdrawn[p.contentHash()] || p.time.After(g.time)
	}
	// A mirror has other commits, and may have a run that the first repository missed.
	return p.Cut > max(g.snapshot.cut(), good.cut()) || p.time.After(g.time)
}
