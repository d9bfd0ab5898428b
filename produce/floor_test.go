package produce

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

// In a random chain, a block's timestamp is its number.
func TestTheSteadyFloorIsTheLastBlockBeforeItsPeriod(t *testing.T) {
	forSeeds(t, needs.Size(8, 25), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 1+dice.IntN(25), 4, 3)
		history, period := snapshot.History{Depth: dice.Int64N(2) * dice.Int64N(20)}, 1+dice.Int64N(30)
		ordinary := planOf(t, c.path, Options{History: history}).Floor
		want := c.blocks[0]
		for _, block := range c.blocks {
			if block <= ordinary-ordinary%period {
				want = block
			}
		}
		plan := planOf(t, c.path, Options{History: history, FloorEvery: time.Duration(period) * time.Second})
		if plan.Floor != want {
			const report = "of %d, with the ordinary floor %d and the period %d: got %d, want %d"
			t.Fatalf(report, c.blocks, ordinary, period, plan.Floor, want)
		}
		_, replayed := replay(t, documentOf(t, plan))
		if got, want := fmt.Sprint(replayed.at(plan.Cut)), fmt.Sprint(c.at(plan.Cut)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

// warningOf returns the message of a plan's warning, or "".
func warningOf(plan *Plan, reason string) string {
	for _, warning := range plan.Warnings() {
		if warning.Reason == reason {
			return warning.Message
		}
	}
	return ""
}

func TestAPrunedSteadyFloorGivesTheOrdinaryBody(t *testing.T) {
	sample, _ := newSample(t, 31)
	options := Options{FloorEvery: day}
	steady := planOf(t, sample.Path, options)
	query := `SELECT min(number) FROM ` + steady.state.fixed("blocks") + ` WHERE number > ?`
	next := must(steady.state.db.all(t.Context(), query, steady.Floor))(t)[0][0].Int

	change(t, sample, func(f *testrepos.Fold) { f.Prune(next - 1) })
	if plan := planOf(t, sample.Path, options); plan.Floor != steady.Floor || len(plan.Warnings()) > 0 {
		t.Errorf("a prune that took nothing of the floor gave the floor %d and %v", plan.Floor, plan.Warnings())
	}

	change(t, sample, func(f *testrepos.Fold) { f.Prune(next) })
	plan := planOf(t, sample.Path, options)
	message := warningOf(plan, FloorNotRetained)
	if !strings.Contains(message, fmt.Sprintf("retain %d blocks", plan.Tip-steady.Floor)) {
		t.Errorf("got %q", message)
	}
	got := must(plan.makeSnapshot(t.Context()))(t)
	want := must(planOf(t, sample.Path, Options{}).makeSnapshot(t.Context()))(t)
	if got.Path != want.Path || got.Shared != (index.Run{}) {
		t.Errorf("got %s sharing %v, want %s", got.Path, got.Shared, want.Path)
	}
}

func TestBodiesOfOneFloorShareTheirBytesAndTheEndOfTheirNames(t *testing.T) {
	db := dbgen.Synthetic{Path: filepath.Join(t.TempDir(), "tokens.db"), Rows: 1500, Events: 500}
	check(t, db.Create())
	var previous [2]index.File
	for hour := range 4 {
		must(db.Advance(dbgen.Hour{Rows: 150, Events: 40}))(t)
		plan := planOf(t, db.Path, Options{FloorEvery: 30 * day, Seed: true})
		logs, _, err := plan.makeSeed(t.Context())
		check(t, err)
		for i, body := range []index.File{must(plan.makeSnapshot(t.Context()))(t), logs} {
			if !index.IsSteady(body.Path) || body.Size-body.Shared.Length > 16<<10 {
				t.Errorf("%s has %d bytes, and shares %d", body.Path, body.Size, body.Shared.Length)
			}
			if hour > 0 && !bytes.HasPrefix(sharedBytes(t, body), sharedBytes(t, previous[i])) {
				t.Errorf("%s does not have the shared bytes of %s", body.Path, previous[i].Path)
			}
			if hour > 0 && !strings.HasSuffix(previous[i].Path, body.Path[len(body.Path)-16:]) {
				t.Errorf("git would not pair %s with %s", body.Path, previous[i].Path)
			}
			previous[i] = body
		}
	}
}

func sharedBytes(t *testing.T, body index.File) []byte {
	return must(io.ReadAll(must(body.Open())(t)))(t)[body.Shared.Offset:][:body.Shared.Length]
}

func TestChangesThatOutgrowTheFloorNameABetterPeriod(t *testing.T) {
	db := dbgen.Synthetic{Path: filepath.Join(t.TempDir(), "tokens.db"), Rows: 200}
	check(t, db.Create())
	warningAfter := func(hours int, hour dbgen.Hour, options Options) string {
		for range hours {
			must(db.Advance(hour))(t)
		}
		plan := planOf(t, db.Path, options)
		must(plan.makeSnapshot(t.Context()))(t)
		return warningOf(plan, FloorOutgrown)
	}
	daily := Options{FloorEvery: day}
	// The collection is minted at 22:16, so the third hour is in a new day. Each hour changes a quarter of the rows.
	if message := warningAfter(4, dbgen.Hour{Rows: 50}, daily); message != "" {
		t.Errorf("too early: %s", message)
	}
	if message := warningAfter(10, dbgen.Hour{Rows: 50}, daily); !strings.HasSuffix(message, "--floor-every 3h") {
		t.Errorf("got %q, want a period of a little under four hours", message)
	}
	daily.History.All = true
	if message := warningAfter(0, dbgen.Hour{}, daily); message != "" {
		t.Errorf("no period would shorten the history that was asked for: %s", message)
	}
}
