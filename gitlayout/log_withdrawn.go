package gitlayout

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/ledger"
)

// A withdrawnSet is the bodies that are withdrawn at one commit. It reads the ledger when it is first
// asked, and the list only if the ledger cannot tell. So that a damaged branch can still be examined,
// a file that is unreadable withdraws nothing.
type withdrawnSet struct {
	tip        *Tip
	ledger     *ledger.Ledger
	list       ledger.List
	unreadable error // the refusal of the ledger or the list, if there was one
}

func (t *Tip) withdrawnSet() *withdrawnSet { return &withdrawnSet{tip: t} }

// has reports whether the body of an entry is withdrawn.
func (w *withdrawnSet) has(ctx context.Context, f entryFact) (bool, error) {
	if f.Body == "" {
		return false, nil
	}
	if err := w.readLedger(ctx); err != nil {
		return false, err
	}
	if !w.ledger.Withdrawals[f.slot().digest].Covers(f.Cut) {
		return false, nil
	}
	list, err := w.all(ctx)
	return list[f.contentHash()], err
}

// all returns the content hash of every withdrawn body.
func (w *withdrawnSet) all(ctx context.Context) (ledger.List, error) {
	if w.list != nil {
		return w.list, nil
	}
	if err := w.readLedger(ctx); err != nil {
		return nil, err
	}
	list, err := w.tip.withdrawn(ctx, w.ledger)
	if format.Reason(err) != "" {
		w.unreadable = err
		list, err = ledger.List{}, nil
	}
	w.list = list
	return list, err
}

func (w *withdrawnSet) readLedger(ctx context.Context) error {
	if w.ledger != nil {
		return nil
	}
	l, err := w.tip.ledger(ctx, "")
	if format.Reason(err) != "" {
		w.unreadable = err
		l, err = ledger.New(), nil
	}
	w.ledger = l
	return err
}
