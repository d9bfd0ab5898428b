package gitlayout

import (
	"context"
	"time"

	"github.com/efgit/efgit/format"
)

// A GoodState is a generation's entry and its stream's seed, as one commit had them.
// It is valid while the branch that it came from is open.
type GoodState struct {
	at       *Tip
	time     time.Time
	snapshot entry
	seed     *entry            // nil if there was none, or it stood withdrawn
	digests  map[string]string // of every body that the two slots had up to then, by content hash; "" if not known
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
	good := &GoodState{at: then, digests: map[string]string{}}
	good.snapshot, err = then.generationByDigest(ctx, current.slot.digest)
	if err != nil {
		return nil, err
	}
	if err := then.checkBody(ctx, "", good.snapshot); err != nil {
		return nil, err
	}
	if err := good.findSeed(ctx); err != nil {
		return nil, err
	}
	return good, good.readPast(ctx)
}

func (g *GoodState) seedSlot() slot { return slot{seed: true, digest: g.snapshot.snapshot.Stream} }

func (g *GoodState) findSeed(ctx context.Context) error {
	in, err := g.at.entries(ctx, "")
	if err != nil {
		return err
	}
	seed, exists := in.bySlot[g.seedSlot()]
	if !exists {
		return nil
	}
	l, err := g.at.ledger(ctx, "")
	if err != nil {
		return err
	}
	withdrawn, err := l.IsWithdrawn(
		ctx,
		g.at.Site(""),
		seed.slot.digest,
		seed.cut(),
		seed.contentHash(),
		g.at.b.options.Limits,
	)
	if err != nil || withdrawn {
		return err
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
	past, err := g.at.pastEntries(ctx, g.snapshot.slot, g.seedSlot())
	for _, list := range past {
		for _, p := range list {
			if g.digests[p.contentHash()] == "" {
				g.digests[p.contentHash()] = p.Digest
			}
		}
	}
	return err
}

// precedes reports whether a past entry of a branch came after the good state.
func (g *GoodState) precedes(p pastEntry, b *Branch) bool {
	if _, wasKnown := g.digests[p.contentHash()]; wasKnown {
		return false
	}
	if b == g.at.b {
		return true
	}
	// A mirror has other commits, and may have a run that the first repository missed.
	cut := g.snapshot.cut()
	if p.slot().seed && g.seed != nil {
		cut = max(cut, g.seed.cut())
	}
	return p.Cut > cut || p.time.After(g.time)
}
