package gitlayout

import (
	"context"
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// A promotion has no database. Its witnesses answer from what the preview's
// database said of production at the push, and else from the preview's bodies.

type previewedSnapshot struct {
	index.Witness[index.Snapshot] // of the body at its cut

	entry  index.Snapshot
	site   index.Site
	check  ledger.Check
	limits format.Limits
}

func (w previewedSnapshot) Compare(ctx context.Context, site index.Site, claim index.Claim[index.Snapshot]) error {
	theirs, ours := claim.Entry, w.entry
	if w.check.AgreesWith(theirs.ContentHash) {
		return nil
	}
	atCut := w.Witness.Compare(ctx, site, claim)
	if format.Reason(atCut) != index.NotCompared || theirs.Cut < ours.Floor {
		return atCut
	}

	// The preview has enough history to be read at production's cut.
	theirBody := verify.BodyOf(site, theirs.Body, theirs.ContentHash)
	ourBody := verify.BodyOf(w.site, ours.Body, ours.ContentHash)
	difference, err := verify.Diff(ctx, theirBody, ourBody, 0, w.limits)
	switch {
	case format.Reason(err) != "" || errors.Is(err, fs.ErrNotExist):
		return atCut
	case err != nil || difference.Same():
		return err
	}
	return format.Refuse(index.Contradicts, "at block %d the preview has other rows than production", theirs.Cut).
		Suggest(promotionFix).
		With("cut", ours.Cut).
		With("publishedCut", theirs.Cut)
}

type previewedSeed struct {
	index.Witness[index.Seed] // of the body

	check ledger.Check
}

func (w previewedSeed) Compare(ctx context.Context, site index.Site, claim index.Claim[index.Seed]) error {
	if w.check.AgreesWith(claim.Entry.ContentHash) {
		return nil
	}
	return w.Witness.Compare(ctx, site, claim)
}
