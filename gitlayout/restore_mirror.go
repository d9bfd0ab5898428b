package gitlayout

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// gatherMirror takes whatever a mirror has and the branch lacks.
// A mirror is another repository's data, so each body is checked.
func (r *restorer) gatherMirror(ctx context.Context, mirror *Tip) error {
	previews, err := mirror.productionAndPreviews(ctx)
	if err != nil {
		return err
	}
	theirEvents, err := mirror.past(ctx)
	if err != nil {
		return err
	}
	for _, preview := range previews {
		if err := r.mirrorLedger(ctx, mirror, preview, theirEvents); err != nil {
			return err
		}
		if err := r.mirrorBodies(ctx, mirror, preview); err != nil {
			return err
		}
		if err := r.mirrorEntries(ctx, mirror, preview); err != nil {
			return err
		}
	}
	return r.mirrorAges(ctx, mirror, theirEvents)
}

func (r *restorer) mirrorLedger(ctx context.Context, mirror *Tip, preview string, theirEvents past) error {
	theirs, err := mirror.ledger(ctx, preview)
	if err != nil {
		return err
	}
	ours, err := r.ledgerToExtend(ctx, mirror, preview)
	if err != nil {
		return err
	}
	before := string(ours.Encode())
	if preview == "" {
		if err := r.adoptWithdrawals(ctx, mirror, theirEvents, ours, theirs); err != nil {
			return err
		}
		// The mirror may have missed the end of a hold, and this branch the rollback that moved one.
		maps.DeleteFunc(theirs.Holds, r.isOver)
		maps.DeleteFunc(ours.Holds, func(_ string, hold ledger.Hold) bool {
			return r.withdrawn[hold.Entry.ContentHash]
		})
	}
	ours.Adopt(theirs)
	if string(ours.Encode()) != before {
		r.ledgers[preview] = ours
	}
	return nil
}

// ledgerToExtend returns the branch's ledger. If it has none it starts from the mirror's,
// for the members that this release does not know, less what has to be weighed before it is adopted.
func (r *restorer) ledgerToExtend(ctx context.Context, mirror *Tip, preview string) (*ledger.Ledger, error) {
	blob, err := r.tip.blob(ctx, r.tip.b.layout.Ledger(preview))
	if err != nil {
		return nil, err
	}
	if !blob.IsZero() || r.ledgers[preview] != nil {
		return r.ledger(ctx, preview)
	}
	l, err := mirror.ledger(ctx, preview)
	if err != nil {
		return nil, err
	}
	clear(l.Holds)
	clear(l.Withdrawals)
	if l.Bytes > 0 || l.Preview != nil {
		r.ledgers[preview] = l
	}
	return l, nil
}

// isOver reports whether this branch has ended a mirror's hold, or has withdrawn its entry.
func (r *restorer) isOver(generation string, hold ledger.Hold) bool {
	return r.withdrawn[hold.Entry.ContentHash] || slices.ContainsFunc(r.events, func(e event) bool {
		return (e.Action == ActionRelease || e.Corrected) && e.generation() == generation && !e.Time.Before(hold.Since)
	})
}

func (r *restorer) mirrorBodies(ctx context.Context, mirror *Tip, preview string) error {
	bodies, err := mirror.bodies(ctx, preview)
	if err != nil {
		return err
	}
	var wanted []stored
	for _, body := range bodies {
		lacked, err := r.lacks(ctx, r.pathHere(mirror, body.path), body)
		if err != nil {
			return err
		}
		if lacked && !r.withdrawn[hashOf(body.path)] {
			wanted = append(wanted, body)
		}
	}
	if err := mirror.b.repo.FetchObjects(ctx, blobsOf(wanted)); err != nil {
		return err
	}
	for _, body := range wanted {
		sound, err := mirror.b.hashesToName(ctx, body)
		if err != nil {
			return err
		}
		if sound {
			r.files[r.pathHere(mirror, body.path)] = sourceFile{mirror.b, body}
		} else {
			r.warnf("the mirror's %s does not hash to its name, and is left out", body.path)
		}
	}
	return nil
}

// pathHere returns where this branch keeps a file of a mirror, which may publish in another folder.
func (r *restorer) pathHere(mirror *Tip, file string) string {
	relative, _ := layout.Under(mirror.b.layout.Home, file)
	return path.Join(r.tip.b.layout.Home, relative)
}

// lacks reports whether the branch would have no sound copy of a mirror's body at file.
func (r *restorer) lacks(ctx context.Context, file string, body stored) (bool, error) {
	current, err := r.tip.blob(ctx, file)
	_, returns := r.files[file]
	if err != nil || returns || current == body.blob {
		return false, err
	}
	if current.IsZero() {
		return true, nil
	}
	sound, err := r.tip.b.hashesToName(ctx, stored{file, current})
	return !sound, err
}

func (r *restorer) mirrorEntries(ctx context.Context, mirror *Tip, preview string) error {
	theirs, err := mirror.entries(ctx, preview)
	if err != nil {
		return err
	}
	for _, e := range theirs.list {
		at := previewSlot{preview, e.slot}
		ours, exists, err := r.planned(ctx, at)
		if err != nil {
			return err
		}
		mustGo := preview == "" && r.withdrawn[ours.contentHash()]
		if exists && ours.cut() >= e.cut() && !mustGo {
			continue
		}
		if r.withdrawn[e.contentHash()] {
			r.warnf("the mirror's entry of %s is left out, since it is withdrawn", e.slot)
			continue
		}
		err = mirror.checkBody(ctx, preview, e)
		switch {
		case format.Reason(err) == UnsoundBody:
			r.warnf("the mirror's entry is left out: %s", format.Explain(err).Problem)
		case err != nil:
			return err
		default:
			r.entries[at] = sourceEntry{mirror, e}
		}
	}
	return nil
}

// mirrorAges notes when the mirror superseded each body that it gives, so that a prune does not take those for new.
func (r *restorer) mirrorAges(ctx context.Context, mirror *Tip, theirEvents past) error {
	named, err := mirror.namedBut(ctx, func(previewSlot) bool { return false })
	if err != nil {
		return err
	}
	uses := mirror.b.lastUses(theirEvents)
	for file, source := range r.files {
		if use, dated := uses[source.path]; dated && !named[hashOf(file)] {
			r.ages[file] = supersession{Path: file, At: use.at, Of: use.slot.digest}
		}
	}
	return nil
}
