package model_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/testkit/model"
	"github.com/efgit/efgit/internal/testkit/needs"
	testworld "github.com/efgit/efgit/internal/testkit/world"
)

func TestMain(m *testing.M) { testworld.Main(m) }

// The first generation is played most, so that its histories get deep.
var (
	generations = []string{"a1", "a1", "a1", "a1", "a1", "a2", "b3"}
	keys        = []string{"a1", "a2", "b3", "a", "b"}
)

// A deck has each kind of step as often as it is played. A history plays it whole, in a random order.
var deck = slices.Concat(
	slices.Repeat([]string{"publish"}, 20),
	slices.Repeat([]string{"release", "from a site"}, 4),
	slices.Repeat([]string{"rollback", "preview", "from a directory"}, 3),
	slices.Repeat([]string{"promote"}, 2),
	[]string{"wipe", "force", "delete", "wipe the mirror", "restore from the mirror", "prune", "compact"},
)

// EFGIT_TEST_SEED chooses other histories.
func TestRandomHistoriesOnRealRepositoriesFollowTheModel(t *testing.T) {
	histories := uint64(1)
	if needs.IsLongRun() {
		histories = 10
	}
	firstSeed, _ := strconv.ParseUint(os.Getenv("EFGIT_TEST_SEED"), 10, 64)
	rules := make([][]string, histories) // that decided, in each history
	t.Run("with", func(t *testing.T) {
		for i := range histories {
			t.Run(fmt.Sprint("seed ", firstSeed+i), func(t *testing.T) {
				t.Parallel()
				h := newHistory(t, firstSeed+i)
				h.play()
				rules[i] = h.rules
			})
		}
	})
	reached := map[string]int{}
	for _, rule := range slices.Concat(rules...) {
		reached[rule]++
	}
	t.Log(reached)
	if histories == 1 || firstSeed != 0 || t.Failed() {
		return
	}
	for _, rule := range []string{"1", "2", "3", "4", "5", "6", "7", "8", "9", "--allow-older", "--correct withdraws"} {
		if reached[rule] == 0 {
			t.Errorf("no history reached the rule %q", rule)
		}
	}
}

// A history has a first repository and its mirror, and a third that is only ever copied to with --from.
type history struct {
	*testing.T
	dice                *rand.Rand
	first, mirror, copy *repository
	preview             model.Site // on the first
	act                 model.Act
	names               map[string]string     // the model's key for each digest
	bodies              map[string]model.Body // by content hash
	rules               []string
	told                []string
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{
		T: t, dice: rand.New(rand.NewPCG(seed, 0)),
		names: map[string]string{}, bodies: map[string]model.Body{},
	}
	h.first, h.mirror, h.copy = h.newRepository("first"), h.newRepository("mirror"), h.newRepository("copy")
	h.act.Now = 400_000
	return h
}

func (h *history) oneIn(n int) bool { return h.dice.IntN(n) == 0 }

func (h *history) tell(text string, args ...any) { h.told = append(h.told, fmt.Sprintf(text, args...)) }

func (h *history) fail(text string, args ...any) {
	h.Helper()
	h.Fatalf("%s\nafter these steps:\n%s", fmt.Sprintf(text, args...), strings.Join(h.told, "\n"))
}

func (h *history) ok(err error) {
	h.Helper()
	if err != nil {
		h.fail("%v", err)
	}
}

func (h *history) play() {
	steps := slices.Clone(deck)
	h.dice.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	// It opens with two directories in a row, which chance seldom gives and rule 7 needs.
	both := []*repository{h.first, h.mirror}
	for _, honest := range []model.Witness{{Cut: 1}, {Cut: 2}} {
		h.begin(both)
		h.fromDirectory(both, model.Database{Generation: "a1", Rows: honest, Logs: honest})
	}
	for _, step := range steps {
		h.step(step)
		// Otherwise one act on the mirror alone would stop most of the history.
		if h.first.want.IsBehind(h.mirror.want) && h.oneIn(2) {
			h.step("restore from the mirror")
		}
	}
	for _, r := range []*repository{h.first, h.mirror, h.copy} {
		h.checkAudit(r)
	}
}

func (h *history) step(kind string) {
	repos := [][]*repository{{h.first}, {h.mirror}, {h.first, h.mirror}}[min(2, h.dice.IntN(6))]
	switch kind {
	case "from a site":
		repos = []*repository{h.copy}
	case "preview", "restore from the mirror", "wipe", "force", "delete", "compact":
		repos = []*repository{h.first}
	case "promote", "wipe the mirror", "prune":
		repos = []*repository{h.first, h.mirror}
	}
	generation := generations[h.dice.IntN(len(generations))]
	h.tell("%s, on %v", kind, repos)
	h.begin(repos)
	switch kind {
	case "publish":
		h.drawFlags()
		h.publish(repos, model.DrawDatabase(h.dice, generation, repos[0].want), h.oneIn(2))
	case "from a directory":
		h.drawFlags()
		h.fromDirectory(repos, model.DrawDatabase(h.dice, generation, repos[0].want))
	case "from a site":
		h.drawFlags()
		h.fromSite(repos, []*repository{h.first, h.mirror}[h.dice.IntN(2)])
	case "rollback":
		h.rollBack(repos)
	case "release":
		h.release(repos)
	case "preview":
		h.pushPreview(model.DrawDatabase(h.dice, keys[h.dice.IntN(3)], h.first.want))
	case "promote":
		h.promote(repos)
	case "restore from the mirror":
		h.restoreFromMirror()
	case "wipe", "force", "delete":
		h.wipeAndRestore(kind)
	case "wipe the mirror":
		h.wipeMirror([]string{"wipe", "force", "delete"}[h.dice.IntN(3)])
	case "prune":
		h.prune(repos)
	case "compact":
		h.compact()
	}
}

// begin sets the circumstances of the next command.
func (h *history) begin(repos []*repository) {
	h.act = model.Act{Now: h.act.Now + 1, RealTime: time.Now().Unix()}
	h.act.IsLost = func(b model.Body) bool { return h.isLost(repos, b) }
	for _, mirror := range repos[1:] {
		h.act.Mirrors = append(h.act.Mirrors, mirror.want)
	}
}

func (h *history) drawFlags() {
	h.act.AllowOlder, h.act.Correct = h.oneIn(4), h.oneIn(4)
	if !h.act.Correct && h.oneIn(3) {
		h.act.SkipIdle, h.act.SeedEvery = h.dice.Int64N(20), h.dice.Int64N(10)
	}
	h.tell("  correct %v, allow-older %v, skip-idle %d, seed-every %d",
		h.act.Correct, h.act.AllowOlder, h.act.SkipIdle, h.act.SeedEvery)
}

// checkAudit requires that the history kept every promise, but for the wipes, each of which has been repaired.
func (h *history) checkAudit(r *repository) {
	b, err := gitlayout.Open(h.Context(), h.options(r)[0])
	h.ok(err)
	defer b.Close()
	tip, err := b.Tip(h.Context())
	h.ok(err)
	report, err := audit.Run(h.Context(), tip, audit.Options{ReadBodies: true})
	h.ok(err)
	for _, f := range report.Findings {
		if f.RepairedBy == "" || !r.wasWiped {
			h.fail("the audit of %s finds %+v", r, f)
		}
	}
}
