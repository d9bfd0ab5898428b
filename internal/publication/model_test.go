package publication_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/model"
)

// The first generation is played most, so that its histories get deep.
var (
	generations = []string{"a1", "a1", "a1", "a1", "a2", "b3"}
	keys        = []string{"a1", "a2", "b3", "a", "b"}
)

func TestRandomHistoriesFollowTheModel(t *testing.T) {
	const histories, steps = 10_000, 20
	reached := map[string]int{}
	for seed := range uint64(histories) {
		h := newHistory(t, seed, reached)
		for range steps {
			h.step()
		}
	}
	for _, what := range []string{
		"1", "2", "3", "4", "5", "6", "7", "8", "9", "--allow-older",
		"2, left out", "3, left out", "6, left out",
		"seed 1", "seed 3, left out", "seed 4", "seed 5", "seed 6, left out", "seed 9",
		"a mirror's epoch", "a mirror's entry", "the source's epoch",
		"--correct", "--correct and keeps the entry", "--correct withdraws", "--correct withdraws and keeps the entry",
		"seed --correct withdraws", "seed --correct withdraws by a witness alone",
		"rollback", "release", "adopt", "follow", "follow refused", "rise", "follow withdrawals",
	} {
		if reached[what] < 10 {
			t.Errorf("%q was reached only %d times", what, reached[what])
		}
	}
	t.Log(reached)
}

// A site is one copy of the publication, as the product and the model have it.
type site struct {
	name  string
	state publication.State
	want  model.Site
	marks []model.Site // what it has been, for a rollback to choose from
}

// A history is a first repository and two mirrors, any of which may be written alone.
type history struct {
	t       *testing.T
	seed    uint64
	dice    *rand.Rand
	sites   []*site
	act     model.Act
	reached map[string]int
	told    []func() string // the steps so far
}

func newHistory(t *testing.T, seed uint64, reached map[string]int) *history {
	h := &history{t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), reached: reached}
	h.sites = []*site{{name: "first"}, {name: "mirror"}, {name: "other mirror"}}
	h.act = model.Act{Now: 100, RealTime: 1_800_000_000}
	return h
}

func (h *history) oneIn(n int) bool { return h.dice.IntN(n) == 0 }

func (h *history) tell(text string, args ...any) {
	h.told = append(h.told, func() string { return fmt.Sprintf(text, args...) })
}

func (h *history) fail(text string, args ...any) {
	var story strings.Builder
	for _, line := range h.told {
		fmt.Fprintln(&story, line())
	}
	h.t.Fatalf("seed %d: %s\n%s", h.seed, fmt.Sprintf(text, args...), &story)
}

func (h *history) step() {
	// The clock of --now may go back. The real one may stand still, so that two acts fall in one second.
	h.act = model.Act{
		Now:      h.act.Now + []int64{1, 1, 1, 2, 0, -1}[h.dice.IntN(6)],
		RealTime: h.act.RealTime + []int64{0, 1, 3600}[h.dice.IntN(3)],
		IsLost:   func(b model.Body) bool { return (uint64(b.Cut)+h.seed)%7 == 0 },
	}
	at, other := h.sites[0], h.sites[1+h.dice.IntN(2)]
	var mirrors []*site
	if h.oneIn(5) {
		at, other = other, at
	} else {
		mirrors = slices.DeleteFunc(slices.Clone(h.sites[1:]), func(*site) bool { return h.oneIn(2) })
	}
	for _, mirror := range mirrors {
		h.act.Mirrors = append(h.act.Mirrors, mirror.want)
	}
	generation := generations[h.dice.IntN(len(generations))]
	h.tell("on %s, with %d mirrors, at %d:", at.name, len(mirrors), h.act.Now)

	done := true
	switch n := h.dice.IntN(40); {
	case n < 25:
		done = h.publish(at, mirrors, generation)
	case n < 30:
		h.rollBack(at, mirrors, generation)
	case n < 34:
		h.tell("  release %s", generation)
		h.settle("release", at, at.state.Release(generation), at.want.Release(generation))
	case n < 36:
		h.adopt(at, other)
	case n < 38:
		done = h.copyFrom(at, mirrors, other)
	case n < 39:
		h.previewFollows(at, other)
	default:
		h.rise()
	}
	for _, mirror := range mirrors {
		if done {
			h.follow(mirror, at)
		}
	}
}

// settle requires a function's result to be the model's, and the state that it was given to be as it was.
func (h *history) settle(what string, s *site, got publication.State, want model.Site) {
	h.check(s.name+" as it was before "+what, s.state, s.want)
	h.check(s.name+" after "+what, got, want)
	if !got.WithdrawalsChanged() && !maps.EqualFunc(withdrawnOf(s.want), withdrawnOf(want), slices.Equal) {
		h.fail("%s changed the withdrawals, and does not say so", what)
	}
	h.reached[what]++
	s.state, s.want = stored(got), want
	if what != "adopt before epochs" {
		s.marks = append(s.marks, want)
	}
}

func (h *history) must(state publication.State, err error) publication.State {
	if err != nil {
		h.fail("%v", err)
	}
	return state
}

func (h *history) drawFlags() {
	h.act.AllowOlder, h.act.Correct = h.oneIn(4), h.oneIn(5)
	if !h.act.Correct && h.oneIn(3) {
		h.act.SkipIdle, h.act.SeedEvery = h.dice.Int64N(4), h.dice.Int64N(4)
	}
}

// publish offers a database, or a directory that was made of one.
func (h *history) publish(at *site, mirrors []*site, generation string) (done bool) {
	h.drawFlags()
	db := model.DrawDatabase(h.dice, generation, at.want)
	if h.oneIn(10) {
		db.Logs.From = 1
	}
	snapshot, seed := db.Snapshot(), db.Seed()
	if h.oneIn(10) {
		snapshot.From = 0 // it has history
	}
	if h.oneIn(4) {
		snapshot.Copied, seed.Copied, snapshot.Witness.From = true, true, snapshot.From
		snapshot.Unnamed = h.oneIn(3)
		snapshot.OfAnother = !snapshot.Unnamed && h.oneIn(3)
	}
	candidates := []model.Candidate{snapshot}
	seed.OnlyWitness = h.oneIn(2)
	if !seed.OnlyWitness || h.act.Correct {
		candidates = append(candidates, seed)
	}
	return h.offer(at, mirrors, at.state, at.want, candidates)
}

// copyFrom is --from another site.
func (h *history) copyFrom(at *site, mirrors []*site, source *site) (done bool) {
	h.drawFlags()
	h.tell("  --from %s", source.name)
	state := h.must(at.state.AdoptMissing(source.state))
	h.check("the source", source.state, source.want)
	return h.offer(at, mirrors, state, at.want.AdoptMissing(source.want), source.want.Candidates(keys...))
}

func (h *history) offer(
	at *site, mirrors []*site, state publication.State, before model.Site, candidates []model.Candidate,
) (done bool) {
	act := h.act
	h.tell("  correct %v, allow-older %v, skip-idle %d, seed-every %d: %+v",
		act.Correct, act.AllowOlder, act.SkipIdle, act.SeedEvery, candidates)
	want, answers := before.Offer(act, candidates...)
	offered := make([]publication.Candidate, len(candidates))
	made := make([]bool, len(candidates))
	for i, c := range candidates {
		offered[i] = candidateOf(c, act, &made[i])
	}
	var decisions []publication.Decision
	var err error
	if act.Correct {
		state, decisions, _, err = state.Correct(actOf(act, before, mirrors), offered...)
	} else {
		state, decisions, err = state.Admit(actOf(act, before, mirrors), offered...)
	}
	refusal := ""
	for i, answer := range answers {
		c := candidates[i]
		if c.IsSeed() {
			answer.Rule = "seed " + answer.Rule
		}
		h.reached[answer.Rule]++
		if answer.Outcome == "refused" {
			refusal = answer.Reason
		}
		if answer.Outcome == "skipped" && made[i] && c.Cut != before[c.Key].Entry.Cut {
			h.fail("a candidate was made, although it is skipped")
		}
	}
	if format.Reason(err) != refusal || refusal == "" && err != nil {
		h.fail("got the error %v, want %+v", err, answers)
	}
	if err != nil {
		h.check(at.name+" after a refusal", at.state, at.want)
		return false
	}
	for i, d := range decisions {
		_, wasKnown := at.want[candidates[i].Key]
		h.checkDecision(d, answers[i], wasKnown)
	}
	h.settle("an offer", at, state, want)
	return true
}

func (h *history) checkDecision(d publication.Decision, want model.Answer, wasKnown bool) {
	if !wasKnown && want.Outcome == "unchanged" { // it was adopted just now, and its body is new here
		want.Outcome = "published"
	}
	warned := slices.ContainsFunc(d.Warnings, func(w format.Warning) bool { return w.Reason == index.NotCompared })
	if string(d.Outcome) != want.Outcome || warned != (want.Reason == "not-compared") {
		h.fail("got %+v, want %+v", d, want)
	}
}

func (h *history) rollBack(at *site, mirrors []*site, generation string) {
	if len(at.marks) == 0 {
		return
	}
	then := at.marks[h.dice.IntN(len(at.marks))]
	if !then[generation].Entry.Exists() {
		return
	}
	stream := model.StreamOf(generation)
	h.tell("  rollback to %+v and %+v", then[generation].Entry, then[stream].Entry)
	target := publication.Target{Snapshot: entryOf(then[generation].Entry), Seed: entryOf(then[stream].Entry)}
	for _, key := range []string{generation, stream} {
		for _, body := range at.want[key].Later(then[key]) {
			target.Later = append(target.Later, revisionOf(body))
		}
	}
	got, _, err := at.state.Rollback(actOf(h.act, at.want, mirrors), target)
	h.settle("rollback", at, h.must(got, err), at.want.Rollback(h.act, generation, then))
}

func (h *history) adopt(at, other *site) {
	h.tell("  adopt %s", other.name)
	h.settle("adopt", at, h.must(at.state.Adopt(other.state)), at.want.Adopt(other.want))
	h.check("the other copy", other.state, other.want)
	h.checkRepeat("adopt", at, h.must(at.state.Adopt(other.state)))
}

func (h *history) follow(mirror, first *site) {
	h.tell("  %s follows", mirror.name)
	got, err := mirror.state.Follow(first.state)
	if first.want.IsBehind(mirror.want) {
		h.reached["follow refused"]++
		if format.Reason(err) != "higher-epoch" {
			h.fail("got the error %v from a mirror that has a higher epoch", err)
		}
		return
	}
	h.settle("follow", mirror, h.must(got, err), mirror.want.Follow(first.want))
	if got.WithdrawalsChanged() {
		h.checkRepeat("follow", mirror, h.must(mirror.state.Follow(first.state)))
	}
}

// checkRepeat requires that a copy which has been joined once gives nothing to write the second time.
func (h *history) checkRepeat(what string, s *site, again publication.State) {
	h.check(s.name+" after a second "+what, again, s.want)
	if again.WithdrawalsChanged() {
		h.fail("a second %s rewrites the withdrawals of %s", what, s.name)
	}
}

// previewFollows takes another site for a preview that borrows every body, or none.
func (h *history) previewFollows(production, other *site) {
	borrows := !h.oneIn(4)
	h.tell("  %s as a preview, which borrows: %v", other.name, borrows)
	state := restored(other.state, func(line *publication.Line) {
		if borrows && line.Entry.Exists() {
			line.Entry = line.Entry.At(publication.ToProduction + line.Entry.Body())
		}
	})
	want := other.want.FollowWithdrawals(production.want, func(string) bool { return borrows })
	preview := &site{name: "a preview", state: state, want: other.want}
	h.settle("follow withdrawals", preview, h.must(state.FollowWithdrawals(production.state)), want)
}

// rise reads every site as if an earlier layout had stored it. That had no epochs, and kept a withdrawn seed's entry.
func (h *history) rise() {
	h.tell("  rise")
	for _, s := range h.sites {
		old := model.Site{}
		s.state = restored(s.state, func(line *publication.Line) {
			want := s.want[line.Key]
			want.Epoch = 0
			if withdrawn := want.Withdrawn(); len(withdrawn) > 0 {
				want.Epoch = model.BeforeEpochs
				if withdrawn[0].IsSeed() {
					want.Entry = model.Entry{Body: withdrawn[0], Saved: 1}
				}
			}
			line.Epoch, line.Entry, old[line.Key] = want.Epoch, entryOf(want.Entry), want
		})
		s.want = old
	}
	if h.oneIn(2) {
		first, mirror := h.sites[0], h.sites[1]
		h.settle("adopt before epochs", first, h.must(first.state.Adopt(mirror.state)), first.want.Adopt(mirror.want))
	}
	for _, s := range slices.Backward(h.sites) {
		h.act.RealTime++
		h.settle("rise", s, h.must(s.state.Rise(actOf(h.act, s.want, nil))), s.want.Rise(h.act))
	}
}
