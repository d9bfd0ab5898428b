package gitlayout

import (
	"context"
	"fmt"
	"path"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// gatherHistory takes what an audit still has open at the tip.
func (r *restorer) gatherHistory(ctx context.Context) error {
	a, err := r.tip.audit(ctx, AuditOptions{})
	if err != nil {
		return err
	}
	for file, lost := range a.files {
		if err := r.offerFile(ctx, file, source{r.tip.b, stored{file, lost.blob}}); err != nil {
			return err
		}
	}
	for p, lost := range a.entries {
		r.entries[p] = *lost
	}
	for preview, lost := range a.ledgers {
		if r.ledgers[preview], err = lost.good.ledger(ctx, preview); err != nil {
			return err
		}
	}
	return nil
}

// offerFile takes a file back, unless the tip has a sound one there and this one is not.
func (r *restorer) offerFile(ctx context.Context, file string, s source) error {
	current, err := r.tip.blob(ctx, file)
	if err != nil {
		return err
	}
	if !current.IsZero() && hashOf(file) != "" {
		if sound, err := s.from.hashesToName(ctx, s.stored); err != nil {
			return err
		} else if !sound {
			if sound, err = r.tip.b.hashesToName(ctx, stored{file, current}); err != nil || sound {
				return err
			}
		}
	}
	r.files[file] = s
	return nil
}

// ledger returns the ledger that a folder will have.
func (r *restorer) ledger(ctx context.Context, scope string) (*ledger.Ledger, error) {
	if l := r.ledgers[scope]; l != nil {
		return l, nil
	}
	l, err := r.tip.ledger(ctx, scope)
	if format.Reason(err) == UnreadableLedger {
		return ledger.New(), nil
	}
	return l, err
}

// keepHolds makes each held generation's entry the one that its rollback chose, however high another is.
func (r *restorer) keepHolds(ctx context.Context) error {
	l, err := r.ledger(ctx, "")
	if err != nil {
		return err
	}
	now, err := r.tip.entries(ctx, "")
	for generation, hold := range l.Holds {
		p := previewSlot{slot: slot{digest: generation}}
		lost, open := r.entries[p]
		if !open {
			lost.good = r.tip
		}
		if lost.entry = (entry{slot: p.slot, snapshot: hold.Entry}); now.bySlot[p.slot] == lost.entry {
			delete(r.entries, p)
		} else {
			r.entries[p] = lost
		}
	}
	return err
}

// gatherMirror takes whatever a mirror has and the branch lacks. A mirror is another repository's data, so each body is checked.
func (r *restorer) gatherMirror(ctx context.Context, mirror *Tip) error {
	scopes, err := mirror.productionAndPreviews(ctx)
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		if err := r.mirrorBodies(ctx, mirror, scope); err != nil {
			return err
		}
		if err := r.mirrorEntries(ctx, mirror, scope); err != nil {
			return err
		}
		theirs, err := mirror.ledger(ctx, scope)
		if err != nil {
			return err
		}
		ours, err := r.ledger(ctx, scope)
		if err != nil {
			return err
		}
		if ours.Adopt(theirs) {
			r.ledgers[scope] = ours
		}
	}
	return nil
}

func (r *restorer) mirrorBodies(ctx context.Context, mirror *Tip, scope string) error {
	bodies, err := mirror.bodies(ctx, scope)
	if err != nil {
		return err
	}
	wanted := map[string]stored{}
	var fetch []stored
	for _, body := range bodies {
		relative, _ := layout.Under(mirror.b.layout.Home, body.path)
		file := path.Join(r.tip.b.layout.Home, relative)
		current, err := r.tip.blob(ctx, file)
		if err != nil {
			return err
		}
		if _, coming := r.files[file]; coming || current == body.blob {
			continue
		}
		if !current.IsZero() {
			if sound, err := r.tip.b.hashesToName(ctx, stored{file, current}); err != nil {
				return err
			} else if sound {
				continue
			}
		}
		wanted[file], fetch = body, append(fetch, body)
	}
	if err := mirror.b.repo.FetchObjects(ctx, blobsOf(fetch)); err != nil {
		return err
	}
	for file, body := range wanted {
		if sound, err := mirror.b.hashesToName(ctx, body); err != nil {
			return err
		} else if sound {
			r.files[file] = source{mirror.b, body}
		} else {
			r.tip.b.options.Warn(fmt.Sprintf("the mirror's %s does not hash to its name, and is left out", body.path))
		}
	}
	return nil
}

func (r *restorer) mirrorEntries(ctx context.Context, mirror *Tip, scope string) error {
	theirs, err := mirror.entries(ctx, scope)
	if err != nil {
		return err
	}
	now, err := r.tip.entries(ctx, scope)
	if err != nil {
		return err
	}
	for _, e := range theirs.list {
		p := previewSlot{scope, e.slot}
		best, has := now.bySlot[e.slot]
		if lost, open := r.entries[p]; open {
			best, has = lost.entry, true
		}
		if has && best.cut() >= e.cut() {
			continue
		}
		if err := mirror.checkBody(ctx, scope, e); format.Reason(err) == UnsoundBody {
			r.tip.b.options.Warn("the mirror's entry is left out: " + problemOf(err))
		} else if err != nil {
			return err
		} else {
			r.entries[p] = loss{good: mirror, entry: e}
		}
	}
	return nil
}
