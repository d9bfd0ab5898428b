package gitlayout

import (
	"context"
	"strings"

	"github.com/efgit/efgit/format"
)

// UnknownCommit is the reason of a refusal of a commit that is not in the branch's history.
const UnknownCommit = "unknown-commit"

// At reads the branch as it was at one of its commits, whose id may be abbreviated.
func (b *Branch) At(ctx context.Context, commit string) (*Tip, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	return tip.ancestor(ctx, commit)
}

// ancestor finds a commit of the tip's history by the start of its id.
func (t *Tip) ancestor(ctx context.Context, commit string) (*Tip, error) {
	id := strings.ToLower(commit)
	if !isHex(id) {
		return nil, notACommit(commit)
	}
	var found *Tip
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return nil, err
		}
		if !strings.HasPrefix(c.Hash.String(), id) {
			continue
		}
		if found != nil {
			return nil, format.Refuse(format.Usage, "%s is the start of both %s and %s", commit, found.id, c.Hash).
				Suggest("Give more digits.")
		}
		found = t.b.tipOf(c)
	}
	if found == nil {
		return nil, format.Refuse(UnknownCommit, "commit %s is not in the history of %s", commit, t.b).
			Suggest("`efgit log` lists its commits. Those from before an `efgit compact` are in the archive.")
	}
	return found, nil
}
