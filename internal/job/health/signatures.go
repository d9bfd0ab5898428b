package health

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/project"
)

// ofSignatures checks that a tab which pins the project's keys takes what the branch has.
// A project that does not sign has no such link.
func (c Chain) ofSignatures(ctx context.Context, tip *gitlayout.Tip, s *history.Status) []Link {
	l, err := tip.Ledger(ctx, "")
	var link Link
	switch {
	case !c.Keys.Any() && (err != nil || len(l.Signed) == 0):
		return nil
	case !c.Keys.Any():
		link = unchecked("the publication is signed: give its public keys as key in %s", project.FileName)
	case err != nil || s.Damage != "" || len(s.Generations) == 0:
		link = unchecked("the branch has no sound publication to check")
	default:
		link = c.checkSignatures(ctx, tip, l, s)
	}
	return []Link{link.named("keys", "")}
}

// checkSignatures leaves out a generation from before the first signature, unless it is still in use.
func (c Chain) checkSignatures(ctx context.Context, tip *gitlayout.Tip, l *ledger.Ledger, s *history.Status) Link {
	ix, err := tip.Index(ctx, "")
	if err != nil {
		return linkOf(err)
	}
	manifests, err := tip.Manifests(ctx, "")
	if err != nil {
		return linkOf(err)
	}
	inUse := map[string]bool{newest(s.Generations).Generation: true}
	for _, ref := range c.refs(s) {
		inUse[s.Labels[project.LabelOf(ref)]] = true
	}
	checked := 0
	for line := range l.State(ctx, ix.Entries()).Lines() {
		if !line.Entry.Exists() || !l.Signed[line.Key] && !inUse[line.Key] {
			continue
		}
		m := manifests[line.Key]
		if c.Keys.Signed(m.Text) && m.Says(ledger.Manifest(line, ix)) {
			checked++
			continue
		}
		link := broken(signature.Unsigned, "none of the keys has signed the entry of %s", format.Short(line.Key))
		if !l.Signed[line.Key] {
			return link.next("The next publish that has EFGIT_SIGNING_KEY signs it.")
		}
		return link.next(
			"If an earlier key signed it, add that one. Otherwise run `efgit restore` with EFGIT_SIGNING_KEY.",
		)
	}
	return fine("the project's keys have signed %s", english.Plural(checked, "entry", "entries"))
}
