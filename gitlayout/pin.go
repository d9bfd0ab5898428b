package gitlayout

import (
	"context"
	"maps"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// UnknownBody is the reason of a refusal of a content hash that names no body.
const UnknownBody = "unknown-body"

// Pin keeps one of production's bodies from being pruned, and returns its content hash.
// The body is given by that hash, its first digits, or its name.
func (b *Branch) Pin(ctx context.Context, body, note string) (contentHash string, w Written, err error) {
	start, err := hashStart(body)
	if err != nil {
		return "", w, err
	}
	w, err = b.amendLedger(ctx, func(tip *Tip, l *ledger.Ledger) (*commit, error) {
		bodies, err := tip.bodies(ctx, "")
		if err != nil {
			return nil, err
		}
		contentHash, err = only(start, mapped(bodies, func(f stored) string { return hashOf(f.path) }))
		if err != nil {
			return nil, err
		}
		if contentHash == "" {
			return nil, format.Refuse(UnknownBody, "production has no body %s", start).
				Suggest("If it was pruned, `%s --body %s` brings it back.", b.Command("restore"), start).
				With("contentHash", start)
		}
		withdrawn, err := tip.withdrawnSet().all(ctx)
		if err != nil {
			return nil, err
		}
		if withdrawn[contentHash] {
			message := contentHash + " has been withdrawn as wrong, so no app should use it"
			b.options.Warn(format.Warning{Reason: index.Withdrawn, Message: message}.String())
		}
		if old, pinned := l.Pins[contentHash]; pinned && (note == "" || note == old.Note) {
			return nil, nil
		}
		l.Pins[contentHash] = ledger.Pin{Note: note, Since: b.now()}
		return &commit{
			subject: "Pin " + format.Short(contentHash),
			event:   event{Action: ActionPin, Target: contentHash, Note: note},
		}, nil
	})
	return contentHash, w, err
}

// Unpin undoes [Branch.Pin]. It returns "" if no such body is pinned.
func (b *Branch) Unpin(ctx context.Context, body, note string) (contentHash string, w Written, err error) {
	start, err := hashStart(body)
	if err != nil {
		return "", w, err
	}
	w, err = b.amendLedger(ctx, func(tip *Tip, l *ledger.Ledger) (*commit, error) {
		var err error
		contentHash, err = only(start, slices.Sorted(maps.Keys(l.Pins)))
		if err != nil {
			return nil, err
		}
		if contentHash == "" {
			return nil, tip.warnIfUnpublished(ctx)
		}
		delete(l.Pins, contentHash)
		return &commit{
			subject: "Unpin " + format.Short(contentHash),
			event:   event{Action: ActionUnpin, Target: contentHash, Note: note},
		}, nil
	})
	return contentHash, w, err
}

// amendLedger commits production's ledger as amend leaves it, unless that returns no commit.
func (b *Branch) amendLedger(ctx context.Context, amend func(*Tip, *ledger.Ledger) (*commit, error)) (Written, error) {
	return b.apply(ctx, func(ctx context.Context, tip *Tip) ([]commit, error) {
		l, err := tip.soundLedger(ctx)
		if err != nil {
			return nil, err
		}
		c, err := amend(tip, l)
		if err != nil || c == nil {
			return nil, err
		}
		c.edits = []edit{b.writeLedger("", l)}
		return []commit{*c}, nil
	})
}

// soundLedger returns the ledger of a production that is not damaged.
func (t *Tip) soundLedger(ctx context.Context) (*ledger.Ledger, error) {
	if err := t.CheckUndamaged(ctx); err != nil {
		return nil, err
	}
	return t.ledger(ctx, "")
}
