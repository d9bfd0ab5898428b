package gitlayout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
)

// A Draft is the state of production or of one preview while a change is planned.
// The change replaces State, and [Draft.Commits] writes the index, the ledger and the manifests from it.
type Draft struct {
	Tip     *Tip
	Preview string
	State   publication.State
	Act     publication.Act
	Ledger  *ledger.Ledger // for what is no part of the state: the bytes stored, and a preview's facts
	// Sources are other commits, of any repository, in which to look for the body of an entry that is put back.
	Sources []*Tip
	// Alone says that the caller plans the previews too, and makes them follow production's withdrawals.
	Alone bool
	// Mends says that every manifest is to be made right, and not only those of the lines that change.
	Mends bool
	// Follows is the first repository's tip, if the draft is a mirror's. The mirror gets its manifests byte for byte.
	Follows *Tip

	index   *index.Index
	past    *Past
	files   Commit                    // what goes in before the index
	reused  map[string]plumbing.Hash  // by name, the offered bodies that the repository has already
	shared  map[string]*ledger.Shared // of the added bodies, by content hash
	spared  map[string]int64          // how many bytes of each are sent as a delta
	upgrade []Commit                  // to this layout, which go first if anything else is written

	made      map[string]index.Entry   // from this run's own input, by generation or stream
	chains    map[string][]index.Patch // that lead to the new entries, by generation
	signsAnew bool                     // the run's key has not yet signed one of those
	hasInput  bool                     // an offer comes from the operator, and not from the branch

	// What the branch has so far.
	foreignFollows bool // another tool may have committed since efgit last did
	before         publication.State
	beforeIndex    Entries
	beforeLedger   []byte // nil if another tool has damaged it
	beforeLayout   int
}

// Draft reads a preview, or a production that is not damaged and has every decision of its mirrors.
func (t *Tip) Draft(ctx context.Context, preview string) (*Draft, error) {
	noManifest := index.ManifestPath("") // to look for it brings the listing of the others
	if err := t.prefetch(ctx, []string{preview}, index.FileName, layout.LedgerName, noManifest); err != nil {
		return nil, err
	}
	check := t.CheckKeeper
	if preview == "" {
		check = t.CheckUndamaged
	}
	if err := check(ctx); err != nil {
		return nil, err
	}
	d, err := t.DraftFrom(ctx, preview, t, t)
	if err != nil {
		return nil, err
	}
	for _, mirror := range t.Branch.Mirrors {
		state, err := mirror.State(ctx, preview)
		if err == nil { // one that cannot be read stops nothing, and fails when its turn comes
			d.Act.Mirrors = append(d.Act.Mirrors, publication.Mirror{Name: mirror.Branch.String(), State: state})
		}
	}
	if err := d.State.CheckMirrors(d.Act.Mirrors); err != nil {
		return nil, err
	}
	if d.isOldLayout() {
		d.upgrade, err = d.flush(ctx, Event{Action: ActionUpgrade})
	}
	return d, err
}

// DraftFrom checks nothing, for a change that mends the tip or copies a state that was checked elsewhere.
// The draft has the tip's entries and the ledger of one commit. The index of another gives the order and the unknown members.
func (t *Tip) DraftFrom(ctx context.Context, preview string, withLedger, withIndex *Tip) (*Draft, error) {
	d := &Draft{
		Tip: t, Preview: preview, past: t.Past(ctx),
		reused: map[string]plumbing.Hash{}, shared: map[string]*ledger.Shared{}, spared: map[string]int64{},
		made: map[string]index.Entry{}, chains: map[string][]index.Patch{},
	}
	o := t.Branch.Options
	d.Act = publication.Act{Now: t.Branch.Now(), RealTime: cmp.Or(o.RealTime, time.Now())}
	if preview == "" {
		d.Act.Past = d.past
	}
	var err error
	d.index, err = withIndex.Index(ctx, preview)
	if errors.Is(err, fs.ErrNotExist) {
		d.index, err = index.New(), nil
	}
	if err != nil {
		return nil, err
	}
	d.beforeIndex, err = t.Entries(ctx, preview)
	if err != nil {
		return nil, err
	}
	d.Ledger, err = withLedger.Ledger(ctx, preview)
	if err != nil {
		return nil, err
	}
	d.State = d.Ledger.StateWithPast(ctx, d.beforeIndex.List, d.Act.Past)
	d.before, d.beforeLayout = d.State, d.Ledger.Layout
	if withLedger == t {
		d.beforeLedger = d.encodeLedger()
	}
	return d, nil
}

// sources returns the commits in which to look for what an entry needs that is put back.
func (d *Draft) sources() []*Tip { return slices.Concat(d.Sources, d.past.holders) }

func (d *Draft) isOldLayout() bool { return d.beforeLayout > 0 && d.beforeLayout < ledger.Layout }

func (d *Draft) encodeLedger() []byte {
	d.Ledger.Set(d.State)
	for key, known := range d.Ledger.Digests {
		known.Shared = cmp.Or(d.shared[known.ContentHash], known.Shared)
		d.Ledger.Digests[key] = known
	}
	return d.Ledger.Encode()
}

// Changes returns what the draft does to the index.
func (d *Draft) Changes() []Fact { return entriesOf(d.State.Entries()).ChangesSince(d.beforeIndex) }

// NewlyWithdrawn returns by how many bodies the withdrawals have grown.
func (d *Draft) NewlyWithdrawn() (count int) {
	for line := range d.State.Lines() {
		count += max(line.Withdrawn.Count-d.before.Line(line.Key).Withdrawn.Count, 0)
	}
	return count
}

// Changed reports whether the draft differs from the branch.
func (d *Draft) Changed() bool {
	return len(d.files.Edits) > 0 || len(d.Changes()) > 0 || d.State.WithdrawalsChanged() ||
		!bytes.Equal(d.encodeLedger(), d.beforeLedger)
}

// Commits returns the commits that put the draft on the branch; none if the branch has it already.
func (d *Draft) Commits(ctx context.Context, final Event) ([]Commit, error) {
	// A mirror takes its epochs from here, so with one they cannot wait for a write.
	mustUpgrade := len(d.Act.Mirrors) > 0 && len(d.upgrade) > 0 && len(d.upgrade[len(d.upgrade)-1].Event.Epochs) > 0
	if !d.Changed() {
		if d.beforeLayout < ledger.Layout {
			return nil, nil
		}
		// Another tool may have changed the index or a manifest, which no longer agree.
		if final.Action != ActionSign {
			final = Event{Action: ActionRestore}
		}
	}
	withdraws := d.State.WithdrawalsChanged() || d.isOldLayout() || d.upgrade != nil
	commits, err := d.flush(ctx, final)
	if err != nil || len(commits) == 0 && !mustUpgrade {
		return nil, err
	}
	commits = append(d.upgrade, commits...)
	if d.Preview != "" || d.Alone || !withdraws {
		return commits, nil
	}
	following, err := d.followInPreviews(ctx)
	return append(commits, following...), err
}

// followInPreviews replaces the bodies that previews borrow and production has withdrawn.
func (d *Draft) followInPreviews(ctx context.Context) ([]Commit, error) {
	previews, err := d.Tip.Previews(ctx)
	if err != nil {
		return nil, err
	}
	var all []Commit
	for _, name := range previews {
		preview, err := d.Tip.DraftFrom(ctx, name, d.Tip, d.Tip)
		if format.Reason(err) != "" {
			continue // a broken preview must not stop production
		}
		if err == nil {
			preview.State, err = preview.State.FollowWithdrawals(d.State)
		}
		if err != nil {
			return nil, err
		}
		if !preview.Changed() {
			continue
		}
		commits, err := preview.flush(ctx, Event{Action: ActionFollow})
		if err != nil {
			return nil, err
		}
		all = append(all, commits...)
	}
	return all, nil
}
