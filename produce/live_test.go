package produce

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/testrepos"
)

// interrupting runs an indexer's step at the first write after the head, which is well before the last read.
type interrupting struct {
	bytes.Buffer
	step   func()
	writes int
}

func (w *interrupting) Write(p []byte) (int, error) {
	w.writes++
	if w.writes == 2 {
		w.step()
	}
	return w.Buffer.Write(p)
}

// crowdedFile is the database of the first crowded sample.
var crowdedFile []byte

// crowded returns a sample in which one entity takes many statements to read.
func crowded(t *testing.T, journalMode string) (testrepos.Sample, testrepos.Folded) {
	sample, folded := newSample(t, 3)
	if crowdedFile == nil {
		change(t, sample, func(f *testrepos.Fold) {
			f.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 8000)
			INSERT INTO "<ns>_player" SELECT NULL, 'bot' || i, NULL, i, (SELECT min(number) FROM _<ns>_blocks), NULL FROM n`)
		})
		crowdedFile = must(os.ReadFile(sample.Path))(t)
	}
	check(t, os.WriteFile(sample.Path, crowdedFile, 0o600))
	execSQL(t, sample.Path, "PRAGMA journal_mode = "+journalMode)
	return sample, folded
}

func TestPromise7AnIndexerCommitsDuringTheRead(t *testing.T) {
	folding := func(write func(*testrepos.Fold, testrepos.Folded)) func(*testing.T, testrepos.Sample, testrepos.Folded) {
		return func(t *testing.T, s testrepos.Sample, at testrepos.Folded) {
			change(t, s, func(f *testrepos.Fold) { write(f, at) })
		}
	}
	for i, c := range []struct {
		name  string
		moves bool
		step  func(*testing.T, testrepos.Sample, testrepos.Folded)
	}{
		{"new blocks", false, func(t *testing.T, s testrepos.Sample, _ testrepos.Folded) { must(s.Advance(4))(t) }},
		{"a prune below the floor", false, folding(func(f *testrepos.Fold, at testrepos.Folded) { f.Prune(at.Cut - 3000) })},
		{"a prune above the floor", true, folding(func(f *testrepos.Fold, at testrepos.Folded) { f.Prune(at.Cut - 1999) })},
		{"a revert", true, folding(func(f *testrepos.Fold, at testrepos.Folded) { f.Revert(at.Cut - 500) })},
		{"a revert by a writer that does not count them", true, folding(func(f *testrepos.Fold, at testrepos.Folded) {
			f.Revert(at.Cut - 500)
			f.Exec(`DELETE FROM _<ns>_seam`)
		})},
		{"a revert, and the same blocks again", true, func(t *testing.T, s testrepos.Sample, at testrepos.Folded) {
			change(t, s, func(f *testrepos.Fold) { f.Revert(at.Tip - 1800); f.Advance(at.Tip-1800, at.Tip) })
			must(s.FoldTo(at.Hours))(t)
		}},
		{"a promotion", true, func(t *testing.T, s testrepos.Sample, at testrepos.Folded) {
			s.Version = 2
			must(s.FoldTo(at.Hours))(t)
		}},
		{"dropped tables", true, folding(func(f *testrepos.Fold, _ testrepos.Folded) {
			f.Exec(`DROP TABLE "<ns>_plot"; DROP TABLE _<ns>_blocks`)
		})},
	} {
		for _, mode := range []string{"delete", "wal"} {
			t.Run(c.name+"/"+mode, func(t *testing.T) {
				if i > 0 {
					skipIfShort(t)
				}
				sample, folded := crowded(t, mode)
				plan := planOf(t, sample.Path, Options{History: snapshot.History{Depth: 2000}})
				want := documentOf(t, plan)
				// The step commits while the read is under way, so it would time out if the read held a lock.
				got := &interrupting{step: func() { c.step(t, sample, folded) }}
				err := writeDocument(t.Context(), plan, got)
				if c.moves && mode == "delete" {
					if !errors.Is(err, ErrMoved) {
						t.Errorf("during the read: got %v, want ErrMoved", err)
					}
				} else if err != nil || got.String() != want {
					t.Errorf("during the read: got %v, or other bytes", err)
				}
				late := writeDocument(t.Context(), plan, io.Discard)
				if errors.Is(late, ErrMoved) != c.moves {
					t.Errorf("between the plan and the read: got %v", late)
				}
			})
		}
	}
}

func TestAStreamDroppedDuringTheReadGivesNoSeed(t *testing.T) {
	sample, _ := newSample(t, 10)
	plan := planOf(t, sample.Path, Options{Seed: true})
	drop := &interrupting{
		step: func() { execSQL(t, sample.Path, `DELETE FROM _emissions; DELETE FROM _stream_coverage`) },
	}
	err := plan.stream.writeSeed(t.Context(), &document{out: drop}, &trail{})
	if format.Reason(err) != NoStoredStream {
		t.Errorf("got %v, want %s", err, NoStoredStream)
	}
}

func TestACancelledReadStops(t *testing.T) {
	sample, _ := crowded(t, "wal")
	plan := planOf(t, sample.Path, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	if err := writeDocument(ctx, plan, &interrupting{step: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	documentOf(t, plan) // its transaction has ended
}
