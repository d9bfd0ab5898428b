package gitlayout

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/verify"
)

// Revisions returns every entry that production has had, by generation or stream and oldest first.
// A body appears twice if a rollback or a restore set it again.
func (events Events) Revisions() map[string][]index.Revision {
	found := map[string][]index.Revision{}
	for _, e := range slices.Backward(events) {
		for _, fact := range e.Entries {
			if e.Preview == "" && !fact.Lost && fact.ContentHash != "" {
				found[fact.Key()] = append(found[fact.Key()], e.Revision(fact))
			}
		}
	}
	return found
}

// A History tells the commits that a branch still has from those that a compaction has taken.
type History struct {
	tip   *Tip
	first *Tip // after a compaction, the commit that it made
	byID  map[string]*Tip
}

// History reads every commit.
func (t *Tip) History(ctx context.Context) (History, error) {
	h := History{tip: t, first: t, byID: map[string]*Tip{}}
	for c, err := range t.Git.History(ctx, gittree.Whole) {
		if err != nil {
			return h, err
		}
		at := t.Branch.TipOf(c)
		h.byID[c.Hash.String()] = at
		// A branch that was forced and restored has another tool's root too, which may be the older.
		if len(c.ParentHashes) == 0 && EventOf(c).Action == ActionCompact {
			h.first = at
		}
	}
	return h, nil
}

// At returns a commit; nil if it is only in an archive.
func (h History) At(commit string) *Tip { return h.byID[commit] }

// WithBody returns a commit that has the body of a revision of a preview or of production; nil if it finds none.
func (h History) WithBody(ctx context.Context, preview string, r index.Revision) (*Tip, error) {
	return withBody(ctx, preview, r, h.byID[r.Commit], h.tip, h.first)
}

func withBody(ctx context.Context, preview string, r index.Revision, candidates ...*Tip) (*Tip, error) {
	for _, at := range candidates {
		if at == nil {
			continue
		}
		if body, err := at.BodyOf(ctx, preview, r.Body); err != nil || !body.Blob.IsZero() {
			return at, err
		}
	}
	return nil, nil
}

// WithDigest returns a revision with the digest of its body, and with all that the index says of it if that names it.
// The digest is "" if the body is missing or not sound.
func (t *Tip) WithDigest(ctx context.Context, preview string, r index.Revision) (index.Revision, error) {
	in, err := t.Entries(ctx, preview)
	if err != nil {
		return r, err
	}
	if whole := in.ByKey[r.Key()].Revision(); whole.Body == r.Body {
		r.BlockHash, r.FromBlock = whole.BlockHash, whole.FromBlock
	}
	body := verify.BodyOf(t.Site(preview), r.Body, r.ContentHash)
	r.Digest, err = verify.RevisionDigest(ctx, body, r, t.Branch.Options.Limits)
	if verify.IsUnsound(err) {
		return r, nil
	}
	return r, err
}

// A past is production's [publication.Past]. It reads the log only if the rules ask for it.
type past struct {
	ctx       context.Context
	draft     *Draft
	revisions map[string][]index.Revision
	history   History
}

func (p *past) Revisions(key string) ([]index.Revision, error) {
	if p.revisions == nil {
		events, err := p.draft.Tip.AllEvents(p.ctx)
		if err != nil {
			return nil, err
		}
		p.history, err = p.draft.Tip.History(p.ctx)
		if err != nil {
			return nil, err
		}
		p.revisions = events.Revisions()
	}
	return p.revisions[key], nil
}

// holder returns a commit that has a revision's body, here or on a mirror; or nil.
func (p *past) holder(r index.Revision) (*Tip, error) {
	tip := p.draft.Tip
	own := p.history.At(r.Commit)
	if p.revisions == nil && r.Commit != "" { // a rollback has only revisions that the branch still has
		var err error
		own, err = tip.Branch.TipAt(p.ctx, plumbing.NewHash(r.Commit))
		if err != nil {
			return nil, err
		}
	}
	return withBody(p.ctx, "", r, slices.Concat([]*Tip{own, tip, p.history.first}, tip.Branch.Mirrors)...)
}

func (p *past) WithDigest(r index.Revision) (index.Revision, error) {
	if r.Digest != "" {
		return r, nil
	}
	holder, err := p.holder(r)
	if err != nil || holder == nil {
		return r, err
	}
	return holder.WithDigest(p.ctx, "", r)
}

func (p *past) Entry(r index.Revision) (index.Entry, error) {
	holder, err := p.holder(r)
	if err != nil || holder == nil {
		return index.Entry{}, err
	}
	in, err := holder.Entries(p.ctx, "")
	if err != nil {
		return index.Entry{}, err
	}
	site, limits := holder.Site(""), holder.Branch.Options.Limits
	entry := in.ByKey[r.Key()]
	if entry.Body() != r.Body && r.IsSeed() { // its commit is in an archive
		entry, err = verify.SeedEntry(p.ctx, site, r, limits)
	}
	if err == nil && entry.Body() == r.Body {
		err = verify.CheckEntry(p.ctx, site, entry, limits)
	}
	if verify.IsUnsound(err) || err == nil && entry.Body() != r.Body {
		return index.Entry{}, nil
	}
	entry.Digest = r.Digest
	p.draft.Sources = append(p.draft.Sources, holder)
	return entry, err
}
