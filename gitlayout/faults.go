package gitlayout

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
)

// The reasons of the faults that another tool's commit can have.
const (
	// FaultBodyRemoved means that a commit removed a body other than by a prune.
	FaultBodyRemoved = "body-removed"
	// FaultBodyCorrupt means that a commit added a body that does not hash to its name.
	FaultBodyCorrupt = "body-corrupt"
	// FaultEntryLost means that a commit dropped an entry from an index.
	FaultEntryLost = "entry-lost"
	// FaultEntryLowered means that a commit lowered an entry's cut other than by a rollback or --allow-older.
	FaultEntryLowered = "entry-lowered"
	// FaultEntryAltered means that a commit edited an entry, or replaced it with one whose body is missing.
	FaultEntryAltered = "entry-altered"
	// FaultEntryWithdrawn means that a commit made production name a withdrawn body.
	FaultEntryWithdrawn = "entry-withdrawn"
	// FaultFileChanged means that another tool's commit changed one of efgit's own files, such as the ledger.
	FaultFileChanged = "file-changed"
)

// A Fault is something that a check finds wrong. The zero Fault means that it found nothing.
type Fault struct {
	Reason, Problem string
}

// Faultf returns a fault whose problem is formatted as by fmt.Sprintf.
func Faultf(reason, problem string, args ...any) Fault {
	return Fault{reason, fmt.Sprintf(problem, args...)}
}

// Undated returns an entry less its savedAt, which a re-run of etherfold changes harmlessly.
func Undated(e index.Entry) index.Entry {
	e.Snapshot.SavedAt, e.Seed.SavedAt, e.Digest = "", "", ""
	return e
}

// EntryFault says how the tip's index falls short of an entry that an earlier commit had.
// Production's state says what is withdrawn.
func (t *Tip) EntryFault(
	ctx context.Context, preview string, old index.Entry, production publication.State,
) (Fault, error) {
	now, err := t.Entries(ctx, preview)
	if err != nil {
		return Fault{}, err
	}
	e := now.ByKey[old.Key]
	switch {
	case !e.Exists():
		return Faultf(FaultEntryLost, "%s, at cut %d, has no entry any more", old, old.Cut()), nil
	case Undated(e) == Undated(old):
		return Fault{}, nil
	case e.Cut() < old.Cut():
		return Faultf(FaultEntryLowered, "%s went from cut %d down to %d", old, old.Cut(), e.Cut()), nil
	case e.Body() == old.Body():
		return Faultf(FaultEntryAltered, "the entry of %s says something else of the same body", old), nil
	}
	if preview == "" {
		withdrawn, err := production.IsWithdrawn(e.Revision())
		if err != nil || withdrawn {
			return Faultf(FaultEntryWithdrawn, "the entry of %s now names %s, which is withdrawn", old, e.Body()), err
		}
	}
	body, err := t.BodyOf(ctx, preview, e.Body())
	if err != nil || body.Path == "" || !body.Blob.IsZero() {
		return Fault{}, err
	}
	return Faultf(FaultEntryAltered, "the entry of %s now names %s, which is not there", old, body.Path), nil
}

// LedgerFault says how the tip's ledger, or its list of withdrawn bodies, falls short of an earlier commit's.
func (t *Tip) LedgerFault(ctx context.Context, earlier *Tip, preview string) (Fault, error) {
	file := t.Branch.Layout.Ledger(preview)
	oldBlob, newBlob, err := t.Git.ChangedBlobs(ctx, earlier.Git, file)
	if err != nil {
		return Fault{}, err
	}
	if oldBlob.IsZero() {
		return t.listFault(ctx, earlier, preview)
	}
	old, err := earlier.Ledger(ctx, preview)
	if err != nil {
		return Fault{}, UnlessUnreadable(err)
	}
	now, err := t.Ledger(ctx, preview)
	switch {
	case newBlob.IsZero():
		return Faultf(FaultFileChanged, "%s is gone", file), nil
	case err != nil:
		return Faultf(FaultFileChanged, "%s is no longer readable", file), UnlessUnreadable(err)
	case now.Layout < old.Layout:
		return Faultf(FaultFileChanged, "%s went from layout %d back to %d", file, old.Layout, now.Layout), nil
	case now.OtherDecisions(old) != "":
		return Faultf(FaultFileChanged, "%s has other %s", file, now.OtherDecisions(old)), nil
	case !maps.Equal(old.Signed, now.Signed):
		return Faultf(FaultFileChanged, "%s says otherwise which manifests are signed", file), nil
	case !maps.Equal(old.Labels, now.Labels):
		return Faultf(FaultFileChanged, "%s has other labels", file), nil
	}
	return t.listFault(ctx, earlier, preview)
}

// listFault says how the tip's list of withdrawn bodies differs from an earlier commit's.
func (t *Tip) listFault(ctx context.Context, earlier *Tip, preview string) (Fault, error) {
	file := t.Branch.Layout.Withdrawn(preview)
	oldBlob, newBlob, err := t.Git.ChangedBlobs(ctx, earlier.Git, file)
	if err != nil || oldBlob.IsZero() {
		return Fault{}, err
	}
	var lists [2][]publication.Withdrawal
	for i, at := range []*Tip{earlier, t} {
		state, err := at.State(ctx, preview)
		if err == nil {
			lists[i], err = state.Withdrawals()
		}
		if err != nil {
			return Fault{}, err
		}
	}
	switch {
	case len(lists[0]) == 0 || reflect.DeepEqual(lists[0], lists[1]):
		return Fault{}, nil
	case newBlob.IsZero():
		return Faultf(FaultFileChanged, "%s is gone", file), nil
	}
	return Faultf(FaultFileChanged, "%s no longer lists the same bodies", file), nil
}

// UnlessUnreadable returns nil for the refusal of a ledger that is not efgit's, and any other error as it is.
func UnlessUnreadable(err error) error {
	if format.Reason(err) == ledger.Unreadable {
		return nil
	}
	return err
}
