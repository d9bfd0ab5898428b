package publish_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/produce"
)

func TestPromise8ARetryIsComparedWithTheEntryThatWonTheRace(t *testing.T) {
	s := newSite(t)
	s.publish(foldTo(t, 1, false))
	rival := foldTo(t, 3, true)
	err := publish.Input{DB: foldTo(t, 6, false).path}.Prepare(t.Context(), func(p publish.Prepared) error {
		makeBody, raced := p.Offer.Snapshots[0].Make, false
		p.Offer.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
			if !raced {
				raced = true
				s.publish(rival)
			}
			return makeBody(ctx)
		}
		_, err := s.open().Publish(t.Context(), p.Offer, gitlayout.PublishOptions{})
		return err
	})
	if format.Reason(err) != index.Contradicts {
		t.Errorf("got %v", err)
	}
}

func TestADatabaseThatMovesUnderAMirrorDoesNotHideTheFirstCommit(t *testing.T) {
	first, mirror := newSite(t), newSite(t)
	must(0, publish.Input{DB: foldTo(t, 1, false).path}.Prepare(t.Context(), func(p publish.Prepared) error {
		repos := []gitlayout.Options{first.repo, mirror.repo}
		calls := 0
		write := func(b *gitlayout.Branch) (*gitlayout.Publication, error) {
			calls++
			if calls%len(repos) == 0 {
				return nil, produce.ErrMoved
			}
			return b.Publish(t.Context(), p.Offer, gitlayout.PublishOptions{})
		}
		targets := must(publish.ToBranches(t.Context(), repos, 0, write))
		if targets[0].Value.Commit == "" || !errors.Is(targets[1].Err, produce.ErrMoved) {
			t.Errorf("got %+v", targets)
		}
		if _, err := publish.ToBranches(t.Context(), repos, 0, write); !errors.Is(err, produce.ErrMoved) {
			t.Errorf("a run that wrote nothing got %v, and cannot start over", err)
		}
		return nil
	}))
}

// publishWithoutDigest publishes as a release that kept no digests did.
func (s site) publishWithoutDigest(f fold) {
	must(0, publish.Input{DB: f.path}.Prepare(s.t.Context(), func(p publish.Prepared) error {
		makeBody := p.Offer.Snapshots[0].Make
		p.Offer.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
			body, err := makeBody(ctx)
			body.Digest = ""
			return body, err
		}
		_, err := s.open().Publish(s.t.Context(), p.Offer, gitlayout.PublishOptions{})
		return err
	}))
}

func cutsOf(revisions []gitlayout.Revision) (cuts []int64) {
	for _, revision := range revisions {
		if revision.Generation != "" {
			cuts = append(cuts, revision.Cut)
		}
	}
	return cuts
}

func TestACorrectionReadsTheBodiesThatHaveNoDigest(t *testing.T) {
	s := newSite(t)
	var wrongCuts []int64
	for hour := 1; hour <= 7; hour++ {
		f := foldTo(t, hour, true)
		s.publishWithoutDigest(f)
		if f.wrong {
			wrongCuts = append(wrongCuts, f.Cut)
		}
	}
	good := foldTo(t, 8, false)
	if err := s.run(s.job(good, index.Rules{})).Err; format.Reason(err) != index.Contradicts {
		t.Fatalf("got %v", err)
	}
	correction := s.run(s.job(good, index.Rules{Correct: true})).Value.Correction
	if fmt.Sprint(cutsOf(correction.Withdrawn)) != fmt.Sprint(wrongCuts) || len(correction.NotCompared) > 0 {
		t.Errorf("got %+v, want the cuts %d", correction, wrongCuts)
	}
	if err := s.run(s.job(foldTo(t, 9, true), index.Rules{})).Err; format.Reason(err) != index.Withdrawn {
		t.Errorf("the bad database got %v", err)
	}
	s.auditFindsNothing()
}

func TestACorrectionListsWhatAPrunedDatabaseCannotAnswerFor(t *testing.T) {
	s := newSite(t)
	early, wrong := foldTo(t, 1, true), foldTo(t, 3, true)
	s.publish(early)
	s.publish(wrong)
	pruned := foldTo(t, 6, false,
		fmt.Sprintf(`INSERT OR REPLACE INTO _<ns>_seam VALUES ('retentionEnforcement', '{"format":1,"floor":%d}')`,
			early.Cut+1))
	correction := s.run(s.job(pruned, index.Rules{Correct: true})).Value.Correction
	got := fmt.Sprint(cutsOf(correction.Withdrawn), cutsOf(correction.NotCompared))
	if want := fmt.Sprint([]int64{wrong.Cut}, []int64{early.Cut}); got != want {
		t.Errorf("withdrawn and not compared: got %s, want %s", got, want)
	}
}

// An operator runs a good and a bad fold against one site, and knows which of its snapshots are wrong.
type operator struct {
	site
	generation string
	commits    []string        // of publications
	isWrong    map[string]bool // by content hash
}

func TestPromise9NoMixOfActsLeavesAWithdrawnSnapshotInTheIndex(t *testing.T) {
	const hours = 9
	var folds [2][hours + 1]fold
	for hour := 1; hour <= hours; hour++ {
		folds[0][hour], folds[1][hour] = foldTo(t, hour, false), foldTo(t, hour, true)
	}
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		o := &operator{site: newSite(t), generation: folds[0][1].Generation, isWrong: map[string]bool{}}
		o.publishAndNote(folds[0][1], index.Rules{})
		for step := range 3 * hours {
			hour := 1 + step/3
			switch random.IntN(6) {
			case 0:
				commit := o.commits[random.IntN(len(o.commits))]
				must(o.open().Rollback(t.Context(), o.generation, commit, ""))
			case 1:
				must(o.open().Release(t.Context(), o.generation, ""))
			case 2:
				o.correct(folds[0][hour])
			default:
				o.publishAndNote(folds[random.IntN(2)][hour], index.Rules{})
			}
			o.checkLedger()
		}
		o.auditFindsNothing()
	}
}

func (o *operator) publishAndNote(f fold, rules index.Rules) {
	var before index.Snapshot
	if len(o.commits) > 0 {
		ix, _, _ := o.read()
		before, _ = ix.Snapshot(o.generation)
	}
	target := o.run(o.job(f, rules))
	if target.Err != nil {
		if rules.Correct || format.Reason(target.Err) == "" {
			o.t.Fatal(target.Err)
		}
		return
	}
	// From its first wrong hour on, the bad fold differs from the good one at every cut.
	isAfterTheFault := before.Cut > f.Cut-int64(f.Hours-firstWrongHour+1)*1800
	if !rules.Correct && isAfterTheFault && o.isWrong[before.ContentHash] != f.wrong {
		o.t.Fatalf("a fold whose wrongness is %v replaced the other's entry at cut %d", f.wrong, before.Cut)
	}
	o.isWrong[target.Value.Snapshots[0].Entry.ContentHash] = f.wrong
	if target.Value.Commit != "" {
		o.commits = append(o.commits, target.Value.Commit)
	}
}

func (o *operator) correct(good fold) {
	ix, _, _ := o.read()
	before, _ := ix.Snapshot(o.generation)
	o.publishAndNote(good, index.Rules{Correct: true})
	_, l, list := o.read()
	if len(l.Holds) > 0 || list[before.ContentHash] != o.isWrong[before.ContentHash] {
		const problem = "a correction left the holds %v, and the old entry's withdrawal is %v"
		o.t.Fatalf(problem, l.Holds, list[before.ContentHash])
	}
}

func (o *operator) checkLedger() {
	ix, l, list := o.read()
	entry, _ := ix.Snapshot(o.generation)
	if list[entry.ContentHash] {
		o.t.Fatalf("the index names the withdrawn snapshot at cut %d", entry.Cut)
	}
	counted := 0
	for _, withdrawal := range l.Withdrawals {
		counted += withdrawal.Count
	}
	if counted != len(list) || l.DigestOf(o.generation, entry.ContentHash) == "" {
		o.t.Fatalf("the ledger %s does not fit its entry, or a list of %d", l.Encode(), len(list))
	}
}
