package model_test

// Each step runs one job, and then requires of every repository what the model says.

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/mirrors"
	"github.com/efgit/efgit/internal/job/operate"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/review"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/testkit/model"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/testrepos"
)

var previewID = preview.ID{Name: "pr-1"}

// A decision is the model's account of one command, on the repository that decides.
type decision func(act model.Act, before model.Site) (model.Site, []model.Answer)

func (h *history) options(repos ...*repository) (options []gitlayout.Options) {
	now := hour(h.act.Now)
	for _, r := range repos {
		options = append(options, gitlayout.Options{Repo: r.dir, Now: func() time.Time { return now }})
	}
	return options
}

func (h *history) flags() gitlayout.PublishOptions {
	return gitlayout.PublishOptions{Rules: index.Rules{
		Now: hour(h.act.Now), AllowOlder: h.act.AllowOlder, Correct: h.act.Correct,
		SkipIdle: time.Duration(h.act.SkipIdle) * time.Hour, SeedEvery: time.Duration(h.act.SeedEvery) * time.Hour,
	}}
}

// settle returns the model's answers to a command that has ended with err, and that the mirrors were to follow.
func (h *history) settle(repos []*repository, err error, decide decision) (answers []model.Answer) {
	h.Helper()
	at, got := repos[0], h.read(repos[0])
	var want model.Site
	h.atAnySecond(at.name, got, "", func(act model.Act) model.Site {
		want, answers = at.want, []model.Answer{{Rule: "a mirror's epoch", Outcome: "refused", Reason: "higher-epoch"}}
		if !at.want.IsBehind(act.Mirrors...) {
			want, answers = decide(act, at.want)
		}
		return want
	}, func() {
		h.tell("  want %v", answers)
		if reason := refusalOf(answers); format.Reason(err) != reason || reason == "" && err != nil {
			h.fail("got the error %v, want %v", err, answers)
		}
	})
	at.became(h, want)
	for _, answer := range answers {
		h.rules = append(h.rules, answer.Rule)
	}
	for _, mirror := range repos[1:] {
		if err == nil {
			mirror.became(h, mirror.want.Follow(want))
		}
		h.check(mirror)
	}
	if at == h.first {
		h.checkPreviewFollows(got)
	}
	return answers
}

func refusalOf(answers []model.Answer) string {
	if len(answers) > 0 && answers[len(answers)-1].Outcome == "refused" {
		return answers[len(answers)-1].Reason
	}
	return ""
}

// errorOf returns the error of the repository that decides. No mirror may fail.
func errorOf[T any](h *history, outcomes []mirrors.Outcome[T]) error {
	h.Helper()
	for _, o := range outcomes[1:] {
		h.ok(o.Err)
	}
	return outcomes[0].Err
}

// offering is the order of a run: the snapshots, and then the seeds unless all of those were skipped.
func offering(candidates ...model.Candidate) decision {
	return func(act model.Act, before model.Site) (model.Site, []model.Answer) {
		isSeed := func(c model.Candidate) bool { return c.IsSeed() }
		after, answers := before.Offer(act, slices.DeleteFunc(slices.Clone(candidates), isSeed)...)
		if !slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Outcome != "skipped" }) {
			return after, answers
		}
		return before.Offer(act, candidates...)
	}
}

func candidatesOf(db model.Database, withSeed, corrects bool) []model.Candidate {
	seed := db.Seed()
	seed.OnlyWitness = !withSeed
	if withSeed || corrects {
		return []model.Candidate{db.Snapshot(), seed}
	}
	return []model.Candidate{db.Snapshot()}
}

func (h *history) run(
	repos []*repository,
	input publish.Input,
	candidates []model.Candidate,
	start func(model.Site) model.Site,
) {
	h.Helper()
	_, targets, err := publish.Job{Input: input, Repos: h.options(repos...), Options: h.flags()}.Run(h.Context())
	h.ok(err)
	before := repos[0].want
	// A run is not idle while the site lacks anything that it offers.
	for _, c := range candidates {
		if !c.OnlyWitness && !before[c.Key].Entry.Exists() {
			h.act.SkipIdle = 0
		}
	}
	answers := h.settle(
		repos,
		errorOf(h, targets),
		func(act model.Act, before model.Site) (model.Site, []model.Answer) {
			after, answers := offering(candidates...)(act, start(before))
			if refusalOf(answers) != "" {
				return before, answers
			}
			return after, answers
		},
	)
	if targets[0].Err != nil {
		return
	}
	got := map[string]index.Outcome{}
	for _, merged := range targets[0].Value.Snapshots {
		got[h.names[merged.Key]] = merged.Outcome
	}
	for _, merged := range targets[0].Value.Seeds {
		got[h.names[merged.Key]] = merged.Outcome
	}
	for i, answer := range answers {
		key := candidates[i].Key
		if answer.Outcome == "unchanged" && !before[key].Entry.Exists() { // it was adopted just now
			answer.Outcome = "published"
		}
		if string(got[key]) != answer.Outcome {
			h.fail("%s is reported as %q, want %v", key, got[key], answer)
		}
	}
}

func asItIs(s model.Site) model.Site { return s }

func (h *history) input(db model.Database, withSeed bool) publish.Input {
	h.tell("  %+v, with a seed: %v", db, withSeed)
	return publish.Input{DB: h.database(db), Options: produce.Options{Seed: withSeed}}
}

func (h *history) publish(repos []*repository, db model.Database, withSeed bool) {
	h.run(repos, h.input(db, withSeed), candidatesOf(db, withSeed, h.act.Correct), asItIs)
}

// fromDirectory publishes what `etherfold build --publish` would have made of a database.
func (h *history) fromDirectory(repos []*repository, db model.Database) {
	dir, withSeed := h.TempDir(), h.oneIn(2)
	job := publish.Job{Input: h.input(db, withSeed), Out: produce.Output{Dir: dir}}
	job.Options.Rules.Now = hour(h.act.Now)
	_, targets, err := job.Run(h.Context())
	h.ok(cmp.Or(err, errorOf(h, targets)))
	made, _ := model.Site{}.Offer(model.Act{Now: h.act.Now}, candidatesOf(db, withSeed, false)...)
	h.run(repos, publish.Input{From: dir}, made.Candidates(keys...), asItIs)
}

func (h *history) fromSite(repos []*repository, source *repository) {
	h.tell("  from %s", source)
	// The order of a site's entries decides only which of two refusals is given.
	order := h.orderOf(h.read(source))
	adopt := func(s model.Site) model.Site { return s.AdoptMissing(source.want) }
	h.run(repos, publish.Input{From: h.checkOut(source)}, source.want.Candidates(order...), adopt)
}

func (h *history) rollBack(repos []*repository) {
	marks := repos[0].marks
	then := marks[max(0, len(marks)-1-h.dice.IntN(6))]
	generation := h.drawGeneration(then.site)
	h.tell("  %s to %+v", generation, then.site[generation].Entry)
	outcomes := operate.Rollback{
		Generation: h.digestOf(generation),
		Commit:     then.commit,
	}.Run(
		h.Context(),
		h.options(repos...),
	)
	h.settle(repos, errorOf(h, outcomes), func(act model.Act, before model.Site) (model.Site, []model.Answer) {
		return before.Rollback(act, generation, then.site), nil
	})
}

// drawGeneration returns one that a site has an entry of; "" if there is none.
func (h *history) drawGeneration(s model.Site) string {
	present := slices.DeleteFunc(slices.Clone(generations), func(key string) bool { return !s[key].Entry.Exists() })
	if len(present) == 0 {
		return ""
	}
	return present[h.dice.IntN(len(present))]
}

func (h *history) release(repos []*repository) {
	generation := h.drawGeneration(repos[0].want)
	for _, key := range keys {
		if repos[0].want[key].Held {
			generation = key
		}
	}
	outcomes := operate.Rollback{Generation: h.digestOf(generation)}.Run(h.Context(), h.options(repos...))
	h.settle(repos, errorOf(h, outcomes), func(_ model.Act, before model.Site) (model.Site, []model.Answer) {
		return before.Release(generation), nil
	})
}

// pushPreview acts as --correct, on a site that has no past but its entries.
func (h *history) pushPreview(db model.Database) {
	h.act.AllowOlder = true
	withSeed := h.oneIn(2)
	job := review.Job{
		Preview: previewID, Input: h.input(db, withSeed), Repos: h.options(h.first), Options: h.flags(),
		Warn: func(string) {}, Note: func(string) {}, Redact: func(text string) string { return text },
	}
	result, err := job.Run(h.Context())
	h.ok(err)
	h.ok(errorOf(h, result.Targets))
	before := model.Site{}
	for key, line := range h.preview {
		line.Past = nil
		if line.Entry.Exists() {
			line.Past = []model.Record{{Entry: line.Entry}}
		}
		before[key] = line
	}
	h.act.Correct = true
	got := h.read(h.first)
	h.atAnySecond("the preview", got, previewFolder, func(act model.Act) model.Site {
		h.preview, _ = before.Offer(act, candidatesOf(db, withSeed, false)...)
		return h.preview
	}, func() {})
	h.first.lastRead = got
	h.check(h.first)
}

func (h *history) checkPreviewFollows(got files) {
	h.Helper()
	isBorrowed := func(key string) bool { return h.isBorrowed(h.first.lastRead, key) }
	h.preview = h.preview.FollowWithdrawals(h.first.want, isBorrowed)
	h.first.lastRead = got
	if difference := h.difference(got, previewFolder, h.preview); difference != "" {
		h.fail("the preview: %s", difference)
	}
}

func (h *history) promote(repos []*repository) {
	var generation string // one that production lacks, if the preview has any
	for _, key := range keys[:3] {
		if h.preview[key].Entry.Exists() && (generation == "" || !h.first.want[key].Entry.Exists()) {
			generation = key
		}
	}
	if generation == "" {
		return
	}
	h.tell("  %s", generation)
	promotion := preview.Promotion{ID: previewID, Bundle: bundleOf(generation), Options: h.flags()}
	targets := review.Promote(h.Context(), h.options(repos...), promotion)
	h.settle(repos, errorOf(h, targets), func(act model.Act, before model.Site) (model.Site, []model.Answer) {
		return before.Promote(act, generation, h.preview)
	})
}

func (h *history) restoreFromMirror() {
	outcomes := operate.Restore{FromRepo: h.mirror.dir}.Run(h.Context(), h.options(h.first))
	h.settle(
		[]*repository{h.first},
		errorOf(h, outcomes),
		func(_ model.Act, before model.Site) (model.Site, []model.Answer) {
			return before.Adopt(h.mirror.want), nil
		},
	)
}

// checkUnchanged is for a command that must leave the state as it was.
func (h *history) checkUnchanged(repos ...*repository) {
	h.Helper()
	for _, r := range repos {
		h.check(r)
	}
	h.checkPreviewFollows(h.read(h.first))
}

func (h *history) wipeAndRestore(how string) {
	h.first.wipe(h, how)
	db := model.DrawDatabase(h.dice, "a1", h.first.want)
	_, targets, err := publish.Job{Input: h.input(db, false), Repos: h.options(h.first, h.mirror)}.Run(h.Context())
	h.ok(err)
	if err := targets[0].Err; format.Reason(err) != "damaged" {
		h.fail("a publication to a wiped branch gives the error %v", err)
	}
	h.ok(errorOf(h, operate.Restore{}.Run(h.Context(), h.options(h.first))))
	h.checkUnchanged(h.first, h.mirror)
}

// wipeMirror leaves it to the next command to mend the mirror, unless the mirror's own decisions stop that.
func (h *history) wipeMirror(how string) {
	h.tell("  %s", how)
	h.mirror.wipe(h, how)
	if h.first.want.IsBehind(h.mirror.want) {
		h.ok(errorOf(h, operate.Restore{}.Run(h.Context(), h.options(h.mirror))))
	}
	h.release([]*repository{h.first, h.mirror})
}

func (h *history) prune(repos []*repository) {
	h.ok(errorOf(h, operate.Prune(h.Context(), h.options(repos...), upkeep.Retention{OlderThan: time.Hour})))
	h.checkUnchanged(repos...)
}

func (h *history) compact() {
	archive := filepath.Join(h.TempDir(), "archive.git")
	h.ok(testrepos.NewBare(archive))
	h.ok(operate.Compact(h.Context(), h.options(h.first)[0], archive).Err)
	h.first.marks = nil
	h.first.became(h, h.first.want)
	h.checkUnchanged(h.first)
}
