package gitlayout

import (
	"context"
	"strings"

	"github.com/efgit/efgit/format"
)

// UnknownGeneration is the reason of a refusal of a generation that an index does not have.
const UnknownGeneration = "unknown-generation"

// generation finds production's entry by a label, or by the start of its digest.
func (t *Tip) generation(ctx context.Context, name string) (entry, error) {
	l, err := t.ledger(ctx, "")
	if err != nil {
		return entry{}, err
	}
	if digest, isLabel := l.Labels[name]; isLabel {
		return t.generationByDigest(ctx, digest)
	}
	start := strings.ToLower(name)
	if !isHex(start) {
		return entry{}, format.Refuse(format.Usage,
			"%q is not a label, a generation's digest, or at least four digits of one", name)
	}
	return t.generationByDigest(ctx, start)
}

func (t *Tip) generationByDigest(ctx context.Context, start string) (entry, error) {
	in, err := t.entries(ctx, "")
	if err != nil {
		return entry{}, err
	}
	digest, err := only(start, mapped(in.list, func(e entry) string { return e.fact().Generation }))
	if err != nil {
		return entry{}, err
	}
	if digest == "" {
		return entry{}, format.Refuse(UnknownGeneration,
			"the index has no generation %s at commit %s", start, format.Short(t.Commit())).
			Suggest("`efgit log --generation %s` lists its publications.", start).
			With("generation", start)
	}
	return in.bySlot[slot{digest: digest}], nil
}
