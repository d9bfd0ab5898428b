package gitlayout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// The reasons of a refusal of an efgit.json.
const (
	UnreadableLedger = ledger.Unreadable
	NewerLayout      = ledger.NewerLayout
)

// A Pin keeps a body from being pruned.
type Pin struct {
	Note  string    `json:"note,omitempty"`
	Since time.Time `json:"since"`
}

// A Hold keeps a generation's entry where a rollback put it.
type Hold struct {
	Commit string         `json:"commit"` // the one that it was rolled back to
	Since  time.Time      `json:"since"`
	Note   string         `json:"note,omitempty"`
	Entry  index.Snapshot `json:"entry"`
}

// ledger reads a preview's ledger, or production's for "". A missing one is empty.
func (t *Tip) ledger(ctx context.Context, preview string) (*ledger.Ledger, error) {
	file := t.b.layout.Ledger(preview)
	r, err := t.open(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return ledger.New(), nil
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return ledger.Read(r, file, t.b.options.Limits)
}

// withdrawn reads the list of withdrawn bodies that goes with production's ledger.
func (t *Tip) withdrawn(ctx context.Context, production *ledger.Ledger) (ledger.List, error) {
	return production.LoadList(ctx, t.Site(""), t.b.options.Limits)
}

func (b *Branch) writeLedger(preview string, l *ledger.Ledger) edit {
	e := write(b.layout.Ledger(preview), l.Encode())
	e.raisesLayout = l.LayoutRose()
	return e
}

// layoutRaised is the reason of the warning that older releases will refuse a branch from now on.
const layoutRaised = "layout-raised"

func (b *Branch) warnOfLayout(commits []commit) {
	const text = "%s: with this run %s on %s has layout %d, which older releases of efgit refuse. " +
		"Upgrade every job that uses it."
	for _, c := range commits {
		for _, e := range c.edits {
			if e.raisesLayout {
				b.options.Warn(fmt.Sprintf(text, layoutRaised, e.path, b, ledger.NewestLayout))
			}
		}
	}
}

func (b *Branch) writeWithdrawn(list ledger.List) edit {
	return write(b.layout.Withdrawn(), list.Encode())
}

// now is the time of a ledger's entry, which needs no more precision than a commit's.
func (b *Branch) now() time.Time { return b.options.Now().UTC().Truncate(time.Second) }
