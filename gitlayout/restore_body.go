package gitlayout

import (
	"context"
	"path"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
)

// RestoreBody brings one pruned body back to production, from the branch's history, or from
// that of from unless it is nil. The body is given by its content hash, its first digits, or its name.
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
		history := tip
		if from != nil {
			if history, err = from.Tip(ctx); err != nil {
				return nil, err
			}
		}
		found, err := history.findBody(ctx, start)
		if err != nil {
			return nil, err
		}
		if _, present, err := tip.Site("").Locate(ctx, path.Base(found.path)); err != nil || present {
			return nil, err
		}
		// An app may have the body's URL compiled in, so a flat one returns to its old place.
		place := layout.Sharded(path.Base(found.path))
		if dir, name := splitPath(found.path); dir == history.b.layout.Home {
			place = name
		}
		e, size, err := b.bring(ctx, path.Join(b.layout.Home, place), source{history.b, found}, nil)
		if err != nil {
			return nil, err
		}
		c := commit{subject: "Restore " + path.Base(place), event: event{Action: ActionRestore, Target: hashOf(place)}}
		c.addBody(e, size)
		l.Bytes += size
		c.edits = append(c.edits, b.writeLedger("", l))
		return []commit{c}, nil
	})
}

// findBody finds a sound copy of a body in the commits that the branch still has.
func (t *Tip) findBody(ctx context.Context, start string) (stored, error) {
	sightings, err := t.sightings(ctx)
	if err != nil {
		return stored{}, err
	}
	contentHash, err := only(start, mapped(sightings, func(s sighting) string { return hashOf(s.file) }))
	if err != nil {
		return stored{}, err
	}
	for _, s := range sightings {
		if contentHash == "" || hashOf(s.file) != contentHash {
			continue
		}
		found := stored{path: s.file}
		if found.blob, err = s.in.blob(ctx, s.file); err != nil {
			return stored{}, err
		} else if found.blob.IsZero() {
			continue
		}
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
		if at, err = t.b.tipAt(ctx, c.ParentHashes[0]); err != nil {
			return nil, err
		}
		for _, body := range e.Removed {
			sightings = append(sightings, sighting{body.Path, at})
		}
	}
	return sightings, nil
}
