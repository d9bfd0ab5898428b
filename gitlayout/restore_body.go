package gitlayout

import (
	"context"
	"path"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// RestoreBody brings one pruned body back to production, from the branch's history, or from
// that of from unless it is nil. The body is given by its content hash, its first digits, or its name.
// A body that either has withdrawn is refused.
func (b *Branch) RestoreBody(ctx context.Context, body string, from *Branch) (*Restored, error) {
	start, err := hashStart(body)
	if err != nil {
		return nil, err
	}
	return b.restore(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		l, err := tip.soundLedger(ctx)
		if err != nil {
			return nil, err
		}
		source := tip
		if from != nil {
			source, err = from.Tip(ctx)
			if err != nil {
				return nil, err
			}
		}
		found, err := source.findBody(ctx, start, path.Base(body))
		if err != nil {
			return nil, err
		}
		for _, t := range []*Tip{tip, source} {
			if err := t.checkNotWithdrawn(ctx, hashOf(found.path)); err != nil {
				return nil, err
			}
		}
		return tip.planBody(ctx, sourceFile{source.b, found}, l)
	})
}

func (t *Tip) checkNotWithdrawn(ctx context.Context, contentHash string) error {
	withdrawn, err := t.withdrawnSet().all(ctx)
	if err != nil || !withdrawn[contentHash] {
		return err
	}
	return format.Refuse(index.Withdrawn, "%s has withdrawn the body %s", t.b, contentHash).
		Suggest("`efgit show GENERATION@TIME` reads it from history. If it was right after all, roll back to it.").
		With("contentHash", contentHash)
}

func (t *Tip) planBody(ctx context.Context, found sourceFile, l *ledger.Ledger) ([]commit, error) {
	b := t.b
	dir, name := splitPath(found.path)
	if _, present, err := t.Site("").Locate(ctx, name); err != nil || present {
		return nil, err
	}
	file := path.Join(b.layout.Home, layout.Sharded(name))
	if dir == found.from.layout.Home {
		// An app may have the body's URL compiled in, so a flat one returns to its old place.
		file = path.Join(b.layout.Home, name)
	}
	e, size, err := b.bring(ctx, file, found, nil)
	if err != nil {
		return nil, err
	}
	c := commit{subject: "Restore " + name, event: event{Action: ActionRestore, Target: hashOf(name)}}
	c.addBody(e, size)
	l.Bytes += size
	if index.IsSteady(name) {
		l.Layout = ledger.NewestLayout
	}
	c.edits = append(c.edits, b.writeLedger("", l))
	return []commit{c}, nil
}

// findBody finds a sound copy of a body in the commits that the branch still has.
// One content may have had a plain name and a steady one, so it prefers the name that was asked for.
func (t *Tip) findBody(ctx context.Context, start, name string) (stored, error) {
	sightings, err := t.sightings(ctx)
	if err != nil {
		return stored{}, err
	}
	contentHash, err := only(start, mapped(sightings, func(s sighting) string { return hashOf(s.file) }))
	if err != nil {
		return stored{}, err
	}
	var named, others []sighting
	for _, s := range sightings {
		switch {
		case contentHash == "" || hashOf(s.file) != contentHash:
		case path.Base(s.file) == name:
			named = append(named, s)
		default:
			others = append(others, s)
		}
	}
	for _, s := range append(named, others...) {
		blob, err := s.in.blob(ctx, s.file)
		if err != nil {
			return stored{}, err
		}
		if blob.IsZero() {
			continue
		}
		found := stored{s.file, blob}
		if sound, err := t.b.hashesToName(ctx, found); sound || err != nil {
			return found, err
		}
	}
	return stored{}, format.Refuse(UnknownBody, "no commit of %s has a body %s", t.b, start).
		Suggest("If it was pruned before an `efgit compact`, name the archive with --from-repo and --from-branch.").
		With("contentHash", start)
}

// A sighting is a commit that should have a body.
type sighting struct {
	file string
	in   *Tip
}

// sightings lists the bodies that the tip has, and those that any commit added, named or pruned.
func (t *Tip) sightings(ctx context.Context) ([]sighting, error) {
	present, err := t.bodies(ctx, "")
	if err != nil {
		return nil, err
	}
	sightings := mapped(present, func(f stored) sighting { return sighting{f.path, t} })
	events, err := t.past(ctx)
	if err != nil {
		return nil, err
	}
	byCommit := map[string]event{}
	for _, e := range events {
		byCommit[e.Commit] = e
	}
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return nil, err
		}
		e, at := byCommit[c.Hash.String()], t.b.tipOf(c)
		for _, body := range e.Added {
			sightings = append(sightings, sighting{body.Path, at})
		}
		for _, f := range e.Entries {
			file, _ := t.b.layout.Resolve(e.Preview, f.Body)
			sightings = append(sightings, sighting{file, at})
		}
		if len(e.Removed) == 0 || len(c.ParentHashes) == 0 {
			continue
		}
		before, err := t.b.tipAt(ctx, c.ParentHashes[0])
		if err != nil {
			return nil, err
		}
		for _, body := range e.Removed {
			sightings = append(sightings, sighting{body.Path, before})
		}
	}
	return sightings, nil
}
