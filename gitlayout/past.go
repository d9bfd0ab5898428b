package gitlayout

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/verify"
)

// A History tells the commits that a branch still has from those that a compaction has taken.
type History struct {
	tip   *Tip
	first *Tip // after a compaction, the commit that it made
	byID  map[string]*Tip
}

// History reads every commit.
func (t *Tip) History(ctx context.Context) (History, error) {
	h := History{tip: t, byID: map[string]*Tip{}}
	for c, err := range t.Git.History(ctx, gittree.Whole) {
		if err != nil {
			return h, err
		}
		at := t.Branch.TipOf(c)
		h.byID[at.Commit()] = at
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
// It looks on the mirrors too.
func (h History) WithBody(ctx context.Context, preview string, r index.Revision) (*Tip, error) {
	for _, at := range append([]*Tip{h.At(r.Commit), h.tip, h.first}, h.tip.Branch.Mirrors...) {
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

// A Past is production's [publication.Past]. It reads the log only if it is asked for revisions.
type Past struct {
	History
	ctx       context.Context
	revisions map[string][]index.Revision
	holders   []*Tip // of the bodies of the entries that it has given
}

// Past returns production's past, which is read within ctx.
func (t *Tip) Past(ctx context.Context) *Past {
	return &Past{ctx: ctx, History: History{tip: t, byID: map[string]*Tip{}}}
}

// Revisions returns every entry that a generation or a stream has had, oldest first.
// A body appears twice if a rollback or a restore set it again.
func (p *Past) Revisions(key string) ([]index.Revision, error) {
	if p.revisions != nil {
		return p.revisions[key], nil
	}
	events, err := p.tip.AllEvents(p.ctx)
	if err != nil {
		return nil, err
	}
	p.History, err = p.tip.History(p.ctx)
	if err != nil {
		return nil, err
	}
	p.revisions = map[string][]index.Revision{}
	for _, e := range slices.Backward(events) {
		for _, f := range e.Entries {
			if e.Preview == "" && !f.Lost && f.ContentHash != "" {
				p.revisions[f.Key()] = append(p.revisions[f.Key()], e.Revision(f))
			}
		}
	}
	return p.revisions[key], nil
}

// holder returns a commit that has a revision's body; or nil.
func (p *Past) holder(r index.Revision) (*Tip, error) {
	if p.revisions == nil && r.Commit != "" { // a rollback has only revisions that the branch still has
		own, err := p.tip.Branch.TipAt(p.ctx, plumbing.NewHash(r.Commit))
		if err != nil {
			return nil, err
		}
		p.byID[r.Commit] = own
	}
	return p.WithBody(p.ctx, "", r)
}

// WithDigest reads the body of a revision that has no digest. The digest stays "" if no sound copy is left.
func (p *Past) WithDigest(r index.Revision) (index.Revision, error) {
	if r.Digest != "" {
		return r, nil
	}
	holder, err := p.holder(r)
	if err != nil || holder == nil {
		return r, err
	}
	return holder.WithDigest(p.ctx, "", r)
}

// Entry returns a revision's whole entry; none if no sound copy of its body is left.
func (p *Past) Entry(r index.Revision) (index.Entry, error) {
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
	p.holders = append(p.holders, holder)
	return entry, err
}
