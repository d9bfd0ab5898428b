package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
)

// The reasons for which a tab does not keep the snapshot that its entry names, beside those of package snapshot.
const (
	// ProcessorMismatch means that a snapshot was made by another processor than its entry says.
	ProcessorMismatch = "processor-mismatch"
	// CursorMismatch means that a snapshot's cursor is of another source or config. etherfold's tab installs it, and
	// then silently discards it.
	CursorMismatch = "cursor-mismatch"
)

// Started describes an installed snapshot.
type Started struct {
	Floor      int64  `json:"floor"` // no read or revert reaches below it
	At         int64  `json:"at"`    // the last block that changed the state
	Cut        int64  `json:"cut"`
	ResumeFrom int64  `json:"resumeFrom"` // the first block whose logs the tab fetches
	Blocks     int    `json:"blocks"`
	Changes    int    `json:"changes"` // rows written and deleted
	Cursor     string `json:"cursor"`  // to store under [snapshot.CursorKey]
}

// installSnapshot replays the body of the app's entry. declared are the entities of the app's processor.
func (a App) installSnapshot(
	ctx context.Context, site Site, e index.Snapshot, declared []snapshot.Declaration,
) (*Started, error) {
	var started *Started
	err := ReadSnapshot(ctx, BodyOf(site, e.Body, e.ContentHash), a.Limits, func(r *snapshot.Reader) error {
		if err := a.checkHead(r, e.Processor, declared); err != nil {
			return err
		}
		started = &Started{
			Floor:      r.Head.Floor,
			At:         r.Head.TakenAt.Number,
			Cut:        r.Cursor.LastToBlock,
			ResumeFrom: r.Cursor.ResumeFrom(a.Config.Finality(), a.Source.FromBlock),
			Cursor:     r.Head.Cursor,
		}
		return r.Replay(func(_ format.Block, changes iter.Seq[snapshot.Change]) error {
			started.Blocks++
			for range changes {
				started.Changes++
			}
			return nil
		})
	})
	if err != nil {
		return nil, fmt.Errorf("the snapshot %s: %w", e.Body, err)
	}
	return started, nil
}

func (a App) checkHead(r *snapshot.Reader, processor string, declared []snapshot.Declaration) error {
	if r.Head.Processor != processor {
		return format.Refuse(ProcessorMismatch,
			"the snapshot was made by processor %s, and the app's is %s", r.Head.Processor, processor)
	}
	chainHead, last := float64(r.Cursor.LatestBlock), float64(r.Head.TakenAt.Number)
	if err := checkDepth(chainHead, last, float64(a.Config.Finality())); err != nil {
		return err
	}
	// A tab does not mind an entity that the snapshot leaves out.
	declared = slices.DeleteFunc(slices.Clone(declared), func(d snapshot.Declaration) bool {
		return !slices.ContainsFunc(r.Entities, func(other snapshot.Declaration) bool { return other.Name == d.Name })
	})
	if changes := declarationChanges(declared, r.Entities); changes != nil {
		return format.Refuse(DeclarationMismatch,
			"in the snapshot, against the app's declarations, %s", strings.Join(changes, "; "))
	}
	return a.checkCursor(r.Cursor)
}

// checkCursor is stricter than the stream digest, which does not cover how logs are decoded.
func (a App) checkCursor(cursor snapshot.Cursor) error {
	const outcome = ", so a tab would discard the state"
	if cursor.Config != a.Config.Hash() {
		return format.Refuse(CursorMismatch,
			"the snapshot's cursor has the config hash %q, and the app's is %s"+outcome, cursor.Config, a.Config.Hash())
	}
	var context struct{ Source json.RawMessage }
	_ = json.Unmarshal(cursor.Context, &context) // it is an object, and a missing source fails below
	folded, err := identity.ParseHashes(context.Source, a.Limits)
	if err != nil || !a.decodesAlike(folded, float64(cursor.LastToBlock)) {
		return format.Refuse(CursorMismatch,
			"the snapshot's cursor has the source hashes %.400s, which are not the app's"+outcome, context.Source).
			Suggest("Give the app the very source that was folded, with the same ABIs. `efgit identity` prints its hashes.")
	}
	return nil
}
