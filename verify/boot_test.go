package verify_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

func TestBootReplaysTheSnapshotAndFillsTheKeeper(t *testing.T) {
	g, k := publishGame(t, 3), &keeper{}
	b := must(g.app().Boot(t.Context(), verify.BootOptions{
		Locations: []string{serveDir(t, g.dir, nil)},
		Bundle:    g.Bundle,
		Seed:      &verify.SeedOptions{Keeper: k, BatchEvents: 10},
	}))(t)
	if b.Refusal != nil || b.Generation != g.Generation || b.Started.ResumeFrom != g.Cut ||
		b.Started.Floor != g.entry().Floor {
		t.Fatalf("got %+v and %+v", b, b.Started)
	}
	document := g.document(g.entry().Body)
	blocks := strings.Count(document, "\n{\"block\"")
	changes := strings.Count(document, "\n[") + strings.Count(document, "\n{\"delete\"")
	if b.Started.Blocks != blocks || b.Started.Changes != changes {
		t.Errorf("got %+v, want %d changes in %d blocks", b.Started, changes, blocks)
	}
	events, next := 0, float64(g.seed().Coverage.FromBlock)
	for _, segment := range k.saves {
		if segment.LastFromBlock != next {
			t.Errorf("a segment starts at %.f, want %.f", segment.LastFromBlock, next)
		}
		events, next = events+segment.Events, segment.LastToBlock+1
	}
	if len(k.saves) < 2 || int64(events) != g.seed().Events || int64(next) != g.Cut+1 {
		t.Errorf("the keeper has %v, want the %d events up to block %d", k.saves, g.seed().Events, g.Cut)
	}
}

func TestBootRefusesWhatATabWouldNotKeep(t *testing.T) {
	for want, change := range map[string][2]string{
		"unreadable-format":    {`"format":2`, `"format":1`},
		"processor-mismatch":   {`"processor":"sha256:0`, `"processor":"sha256:1`},
		"inside-reorg-window":  {`\"latestBlock\":1001800`, `\"latestBlock\":1001450`},
		"declaration-mismatch": {`["harvests","integer"]`, `["harvests","real"]`},
		"cursor-mismatch":      {`\"config\":\"h`, `\"config\":\"x`},
		"invalid-snapshot":     {`{"entity":"crop"}`, `{"entity":"weed"}`},
	} {
		g := publishGame(t, 1)
		g.rewrite(index.StateBody, change[0], change[1])
		b := must(g.app().Boot(t.Context(), verify.BootOptions{Locations: []string{g.dir}, Bundle: g.Bundle}))(t)
		if b.Started != nil || b.Refusal.Reason != want {
			t.Errorf("got %v, want %s", b.Refusal, want)
		}
	}
}

func TestBootChecksTheContentHash(t *testing.T) {
	g := publishGame(t, 1)
	g.write(g.entry().Body, gzipped(strings.Replace(g.document(g.entry().Body), `,"wheat",1`, `,"carrot",1`, 1)))
	b := must(g.app().Boot(t.Context(), verify.BootOptions{Locations: []string{g.dir}, Bundle: g.Bundle}))(t)
	if b.Started != nil || b.Refusal.Reason != verify.HashMismatch {
		t.Errorf("got %v", b.Refusal)
	}
}

func TestOfTwoFaultsOfSnapshotsTheFirstIsTold(t *testing.T) {
	first, second := publishGame(t, 1), publishGame(t, 1)
	first.rewrite(index.StateBody, `\"latestBlock\":1001800`, `\"latestBlock\":1001450`)
	second.rewrite(index.StateBody, `{"entity":"crop"}`, `{"entity":"weed"}`)
	o := verify.BootOptions{Locations: []string{first.dir, second.dir}, Bundle: first.Bundle}
	b := must(first.app().Boot(t.Context(), o))(t)
	if len(b.Attempts) != 2 || b.Refusal.Reason != verify.InsideReorgWindow {
		t.Errorf("got %v after %v", b.Refusal, b.Attempts)
	}
}

// A tab does not know that the page stands for a missing file.
func TestBootGivesATabsReasonsForAPageOfHTML(t *testing.T) {
	g := publishGame(t, 1)
	url := serveDir(t, g.dir, func(w http.ResponseWriter, r *http.Request) bool {
		isBody := strings.HasSuffix(r.URL.Path, ".gz")
		if isBody {
			_, _ = io.WriteString(w, "<!doctype html>")
		}
		return isBody
	})
	for pin, want := range map[string]string{"": "unreadable-format", g.seed().ContentHash: "integrity-mismatch"} {
		o := verify.BootOptions{Locations: []string{url}, Bundle: g.Bundle, Seed: &verify.SeedOptions{Pin: pin}}
		b := must(g.app().Boot(t.Context(), o))(t)
		if b.Refusal.Reason != "unreadable-format" || b.Seed.Reason != want {
			t.Errorf("with the pin %q: got %v, and %s for the seed", pin, b.Refusal, b.Seed.Reason)
		}
	}
}
