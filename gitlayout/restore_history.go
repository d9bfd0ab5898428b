package gitlayout

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/ledger"
)

// A restorer gathers what the tip lacks, and plans its return.
type restorer struct {
	tip     *Tip
	events  past
	files   map[string]sourceFile // by the path that each returns to
	entries map[previewSlot]sourceEntry
	ledgers map[string]*ledger.Ledger // by preview; only those that change

	withdrawn ledger.List
	adopted   int                     // how many of those only the mirror had withdrawn
	ages      map[string]supersession // of the bodies that come from the mirror, by path
}

// A sourceFile is a file of this repository or of a mirror's.
type sourceFile struct {
	from *Branch
	stored
}

// A sourceEntry is an entry, and a commit of this repository or of a mirror's that had it.
type sourceEntry struct {
	from *Tip
	entry
}

func (t *Tip) planRestore(ctx context.Context, mirror *Tip) ([]commit, error) {
	events, err := t.past(ctx)
	if err != nil {
		return nil, err
	}
	r := &restorer{
		tip: t, events: events, files: map[string]sourceFile{}, entries: map[previewSlot]sourceEntry{},
		ledgers: map[string]*ledger.Ledger{}, ages: map[string]supersession{},
	}
	if err := r.gatherHistory(ctx); err != nil {
		return nil, err
	}
	if mirror != nil {
		if err := r.gatherMirror(ctx, mirror); err != nil {
			return nil, err
		}
	}
	for _, step := range []func(context.Context) error{r.keepHolds, r.leaveOutWithdrawn, r.secureBodies} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r.plan(ctx)
}

func (r *restorer) warnf(text string, args ...any) { r.tip.b.options.Warn(fmt.Sprintf(text, args...)) }

// gatherHistory takes what an audit still has open at the tip.
func (r *restorer) gatherHistory(ctx context.Context) error {
	a, err := r.tip.audit(ctx, AuditOptions{})
	if err != nil {
		return err
	}
	for file, open := range a.open.files {
		earlier := stored{file, open.blob}
		better, err := r.isBetterThanTips(ctx, earlier)
		if err != nil {
			return err
		}
		if better {
			r.files[file] = sourceFile{r.tip.b, earlier}
		}
	}
	for at, open := range a.open.entries {
		r.entries[at] = sourceEntry{open.good, open.entry}
	}
	for preview, open := range a.open.ledgers {
		r.ledgers[preview], err = open.good.ledger(ctx, preview)
		if err != nil {
			return err
		}
	}
	r.withdrawn, err = a.withdrawnAt(r.tip).all(ctx)
	return err
}

// isBetterThanTips is false only for an unsound body that the tip has replaced with a sound one.
func (r *restorer) isBetterThanTips(ctx context.Context, earlier stored) (bool, error) {
	current, err := r.tip.blob(ctx, earlier.path)
	if err != nil || current.IsZero() || hashOf(earlier.path) == "" {
		return true, err
	}
	if sound, err := r.tip.b.hashesToName(ctx, earlier); err != nil || sound {
		return true, err
	}
	currentIsSound, err := r.tip.b.hashesToName(ctx, stored{earlier.path, current})
	return !currentIsSound, err
}

// ledger returns the ledger that a folder will have. To change it, put it in r.ledgers.
func (r *restorer) ledger(ctx context.Context, preview string) (*ledger.Ledger, error) {
	if l := r.ledgers[preview]; l != nil {
		return l, nil
	}
	l, err := r.tip.ledger(ctx, preview)
	if format.Reason(err) == UnreadableLedger {
		return ledger.New(), nil
	}
	return l, err
}

// planned returns the entry that a slot will have, as things stand.
func (r *restorer) planned(ctx context.Context, at previewSlot) (e entry, exists bool, err error) {
	if coming, ok := r.entries[at]; ok {
		return coming.entry, true, nil
	}
	now, err := r.tip.entries(ctx, at.preview)
	e, exists = now.bySlot[at.slot]
	return e, exists, err
}

// keepHolds makes each held generation's entry the one that its rollback chose, however high another is.
func (r *restorer) keepHolds(ctx context.Context) error {
	l, err := r.ledger(ctx, "")
	if err != nil {
		return err
	}
	now, err := r.tip.entries(ctx, "")
	if err != nil {
		return err
	}
	for generation, hold := range l.Holds {
		at := previewSlot{slot: slot{digest: generation}}
		held := sourceEntry{r.tip, entry{slot: at.slot, snapshot: hold.Entry}}
		if coming, ok := r.entries[at]; ok {
			held.from = coming.from
		}
		current := now.bySlot[at.slot]
		if current == held.entry {
			delete(r.entries, at)
			continue
		}
		r.entries[at] = held
		if current.cut() > held.cut() && !r.withdrawn[current.contentHash()] {
			r.warnf("%s is held at cut %d, which replaces its snapshot at cut %d. "+
				"That one is not withdrawn: if it is wrong, repeat the `efgit rollback` here", at.slot, held.cut(), current.cut())
		}
	}
	return nil
}

// secureBodies makes sure that each entry's body will be there, and gives up an entry whose body is nowhere.
func (r *restorer) secureBodies(ctx context.Context) error {
	for at, coming := range r.entries {
		body, err := r.tip.bodyOf(ctx, at.preview, coming.entry)
		if err != nil {
			return err
		}
		_, returns := r.files[body.path]
		if returns || body.path == "" || !body.blob.IsZero() {
			continue
		}
		earlier, err := coming.from.bodyOf(ctx, at.preview, coming.entry)
		if err != nil {
			return err
		}
		if earlier.blob.IsZero() {
			r.warnf("%s cannot be restored: no commit has its body %s", at.slot, coming.body())
			delete(r.entries, at)
		} else {
			r.files[body.path] = sourceFile{coming.from.b, earlier}
		}
	}
	return nil
}
