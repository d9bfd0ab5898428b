package gitlayout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// Restored is what a restore put back.
type Restored struct {
	Written
	Entries   []Record // with no time or commit
	Bodies    []Body
	Withdrawn int // snapshots and seeds that only the mirror had withdrawn
}

// Restore puts back what other tools removed, rolled back or corrupted: each
// generation's newest entry, the bodies, the pins and holds, and the previews. It takes
// them from the branch's history, and from mirror unless that is nil. It leaves the other tools' files alone.
func (b *Branch) Restore(ctx context.Context, mirror *Branch) (*Restored, error) {
	var mirrored *Tip
	if mirror != nil {
		var err error
		if mirrored, err = mirror.Tip(ctx); err != nil {
			return nil, err
		}
		if _, err := mirrored.Index(ctx, ""); err != nil {
			return nil, err
		}
	}
	return b.restore(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		commits, err := tip.planRestore(ctx, mirrored)
		if err != nil || len(commits) > 0 {
			return commits, err
		}
		if err := tip.CheckUndamaged(ctx); format.Reason(err) != Damaged {
			return nil, errors.Join(err, tip.checkHasPublication(ctx))
		}
		// What is lost was never whole, and must not stop every later publication.
		return []commit{{subject: "Accept a loss that cannot be restored", event: event{Action: ActionRestore}}}, nil
	})
}

// NothingToRestore is the reason of a refusal to restore a branch whose history has no publication.
const NothingToRestore = "nothing-to-restore"

func (t *Tip) checkHasPublication(ctx context.Context) error {
	_, err := t.Index(ctx, "")
	if scopes, _ := t.productionAndPreviews(ctx); errors.Is(err, fs.ErrNotExist) && len(scopes) > 1 {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) || format.Reason(err) == index.Unreadable {
		return format.Refuse(NothingToRestore, "no commit of %s has a valid %s", t.b, t.b.layout.Index("")).
			Suggest("After a forced push, name a mirror or an old clone with --from-repo.")
	}
	return err
}

func (b *Branch) restore(ctx context.Context, plan change) (*Restored, error) {
	var done Restored
	written, err := b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		commits, err := plan(ctx, tip)
		done = Restored{}
		for _, c := range commits {
			done.Bodies = append(done.Bodies, c.event.Added...)
			done.Entries = append(done.Entries, mapped(c.event.Entries, c.event.record)...)
		}
		return commits, err
	})
	done.Written = written
	return &done, err
}

// A restorer gathers what the tip lacks, and plans its return.
type restorer struct {
	tip     *Tip
	files   map[string]source // by path
	entries map[previewSlot]loss
	ledgers map[string]*ledger.Ledger // by preview
}

// A source is a file of this repository or of a mirror's.
type source struct {
	from *Branch
	stored
}

func (t *Tip) planRestore(ctx context.Context, mirror *Tip) ([]commit, error) {
	r := &restorer{t, map[string]source{}, map[previewSlot]loss{}, map[string]*ledger.Ledger{}}
	if err := r.gatherHistory(ctx); err != nil {
		return nil, err
	}
	if mirror != nil {
		if err := r.gatherMirror(ctx, mirror); err != nil {
			return nil, err
		}
	}
	if err := r.keepHolds(ctx); err != nil {
		return nil, err
	}
	if err := r.secureBodies(ctx); err != nil {
		return nil, err
	}
	scopes := r.scopes()
	if len(scopes) == 0 {
		return nil, nil
	}
	events, err := t.past(ctx)
	if err != nil {
		return nil, err
	}
	var commits []commit
	sizes := events.sizes()
	for _, scope := range scopes {
		planned, err := r.plan(ctx, scope, sizes)
		if err != nil {
			return nil, err
		}
		commits = append(commits, planned...)
	}
	return commits, nil
}

// scopes returns production first, since a preview may name its bodies.
func (r *restorer) scopes() []string {
	scopes := slices.Collect(maps.Keys(r.ledgers))
	for file := range r.files {
		_, preview := r.tip.b.layout.RoleOf(file)
		scopes = append(scopes, preview)
	}
	for p := range r.entries {
		scopes = append(scopes, p.preview)
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// secureBodies makes sure that each entry's body will be there, and gives up an entry whose body is nowhere.
func (r *restorer) secureBodies(ctx context.Context) error {
	for p, lost := range r.entries {
		body, err := r.tip.bodyOf(ctx, p.preview, lost.entry)
		if err != nil {
			return err
		}
		if _, coming := r.files[body.path]; coming || body.path == "" || !body.blob.IsZero() {
			continue
		}
		if body, err = lost.good.bodyOf(ctx, p.preview, lost.entry); err != nil {
			return err
		}
		if body.blob.IsZero() {
			r.tip.b.options.Warn(
				fmt.Sprintf("%s cannot be restored: no commit has its body %s", p.slot, lost.entry.body()),
			)
			delete(r.entries, p)
		} else {
			file, _ := r.tip.b.layout.Resolve(p.preview, lost.entry.body())
			r.files[file] = source{lost.good.b, body}
		}
	}
	return nil
}

func (r *restorer) plan(ctx context.Context, scope string, sizes map[string]int64) ([]commit, error) {
	files, err := r.planFiles(ctx, scope, sizes)
	if err != nil {
		return nil, err
	}
	before, err := r.tip.entries(ctx, scope)
	if err != nil {
		return nil, err
	}
	var losses []loss
	for p, lost := range r.entries {
		if p.preview == scope {
			losses = append(losses, lost)
		}
	}
	slices.SortFunc(losses, func(a, b loss) int {
		return cmp.Or(
			cmp.Compare(a.entry.snapshot.SavedAt, b.entry.snapshot.SavedAt),
			cmp.Compare(a.entry.slot.digest, b.entry.slot.digest),
		)
	})
	ix, err := r.baseIndex(ctx, scope, losses)
	if err != nil {
		return nil, err
	}
	base := entriesOf(ix)
	for _, lost := range losses {
		// Setting an entry that the base has already would drop its unknown members.
		if base.bySlot[lost.entry.slot] != lost.entry {
			lost.entry.setIn(ix)
		}
	}
	return r.tip.b.finish(files, commit{event: event{Action: ActionRestore, Preview: scope}}, before, ix), nil
}

// baseIndex returns the tip's index. If that is gone it returns an earlier one, for
// its order and its unknown members, provided that all its entries are coming back.
func (r *restorer) baseIndex(ctx context.Context, scope string, losses []loss) (*index.Index, error) {
	ix, err := r.tip.Index(ctx, scope)
	if !errors.Is(err, fs.ErrNotExist) && format.Reason(err) != index.Unreadable {
		return ix, err
	}
	for _, lost := range losses {
		earlier, err := lost.good.entries(ctx, scope)
		if err != nil {
			return nil, err
		}
		stays := func(e entry) bool { _, coming := r.entries[previewSlot{scope, e.slot}]; return !coming }
		if len(earlier.list) > 0 && !slices.ContainsFunc(earlier.list, stays) {
			return lost.good.Index(ctx, scope)
		}
	}
	return index.New(), nil
}

// planFiles plans the commit that returns one folder's files, and counts its bytes afresh.
func (r *restorer) planFiles(ctx context.Context, scope string, sizes map[string]int64) (commit, error) {
	b := r.tip.b
	var c commit
	for _, file := range slices.Sorted(maps.Keys(r.files)) {
		role, preview := b.layout.RoleOf(file)
		if preview != scope {
			continue
		}
		e, size, err := b.bring(ctx, file, r.files[file], sizes)
		if err != nil {
			return c, err
		}
		if role == layout.RoleSummary {
			c.edits = append(c.edits, e)
		} else {
			c.addBody(e, size)
		}
	}
	present, err := r.tip.bodies(ctx, scope)
	if err != nil {
		return c, err
	}
	staying, err := b.measure(
		ctx,
		slices.DeleteFunc(present, func(f stored) bool { _, replaced := r.files[f.path]; return replaced }),
		sizes,
	)
	if err != nil {
		return c, err
	}
	l, err := r.ledger(ctx, scope)
	if err != nil {
		return c, err
	}
	l.Bytes = totalSize(staying) + totalSize(c.event.Added)
	c.edits = append(c.edits, b.writeLedger(scope, l))
	return c, nil
}

// bring returns the edit that puts a source's content at file, and its size. Only a mirror's content is uploaded.
func (b *Branch) bring(ctx context.Context, file string, s source, sizes map[string]int64) (edit, int64, error) {
	if size, known := sizes[file]; known && s.from.repo == b.repo {
		return edit{path: file, blob: s.blob}, size, nil
	}
	content, err := s.from.fileOf(ctx, s.stored)
	if s.from.repo == b.repo {
		return edit{path: file, blob: s.blob}, content.Size, err
	}
	return edit{path: file, content: &content}, content.Size, err
}
