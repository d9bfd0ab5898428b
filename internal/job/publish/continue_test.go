package publish_test

import (
	"context"
	"errors"
	"fmt"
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

func TestADatabaseThatMovesWritesNoMirrorAndStartsOver(t *testing.T) {
	first, mirror := newSite(t), newSite(t)
	moved := func(*gitlayout.Branch) (*gitlayout.Publication, error) { return nil, produce.ErrMoved }
	repos := []gitlayout.Options{first.repo, mirror.repo}
	targets := publish.ToBranches(t.Context(), repos, "", gitlayout.PublishOptions{}, moved)
	if err := publish.Moved(targets); !errors.Is(err, produce.ErrMoved) {
		t.Errorf("a run that wrote nothing got %v, and cannot start over", err)
	}
	if commit := must(mirror.open().Tip(t.Context())).Commit(); commit != "" {
		t.Errorf("the mirror has the commit %s", commit)
	}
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

func cutsOf(revisions []index.Revision) (cuts []int64) {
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
	for _, withdrawn := range correction.Withdrawn {
		if withdrawn.Digest == "" {
			t.Errorf("the state at cut %d was withdrawn with no digest to know it again by", withdrawn.Cut)
		}
	}
	if err := s.run(s.job(foldTo(t, 9, true), index.Rules{})).Err; format.Reason(err) != index.Contradicts {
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
