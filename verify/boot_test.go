package verify_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/verify"
)

type store struct {
	rows    map[string]string
	failure error
}

func (s *store) ApplyBlock(_ context.Context, _ format.Block, changes iter.Seq[snapshot.Change]) error {
	for c := range changes {
		if key := fmt.Sprintf("%s %s", c.Entity.Name, c.Row[:len(c.Entity.ID)]); c.Delete {
			delete(s.rows, key)
		} else {
			s.rows[key] = fmt.Sprintf("%s", c.Row)
		}
	}
	return s.failure
}

func TestBootFillsTheStoreAndTheKeeper(t *testing.T) {
	g, s, k := publishGame(t, 3), &store{rows: map[string]string{}}, &keeper{}
	b := must(g.app().Boot(t.Context(), verify.BootOptions{
		Locations: []string{
			serveDir(t, g.dir, nil),
		},
		Bundle: g.Bundle,
		Store:  s,
		Seed:   &verify.SeedOptions{Keeper: k, BatchEvents: 10},
	}))(t)
	if b.Refusal != nil || b.Generation != g.Generation || b.Started.ResumeFrom != g.Cut ||
		b.Started.Floor != g.entry().Floor {
		t.Fatalf("got %+v and %+v", b, b.Started)
	}
	want := map[string]string{}
	body := verify.BodyOf(g.site(), g.entry().Body, "")
	state := must(verify.Load(t.Context(), body, verify.AtCut, format.Limits{}))(t)
	for _, d := range state.Entities {
		for row := range state.Rows(d.Name) {
			want[fmt.Sprintf("%s %s", d.Name, row[:len(d.ID)])] = fmt.Sprintf("%s", row)
		}
	}
	if len(want) == 0 || !maps.Equal(s.rows, want) {
		t.Errorf("the store has %v, want %v", s.rows, want)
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

func TestAStoresFailureIsAnErrorAndNoRefusal(t *testing.T) {
	g, full := publishGame(t, 1), errors.New("the disk is full")
	options := verify.BootOptions{
		Locations: []string{g.dir},
		Bundle:    g.Bundle,
		Store:     &store{map[string]string{}, full},
	}
	if b, err := g.app().Boot(t.Context(), options); !errors.Is(err, full) {
		t.Errorf("got %+v and %v", b, err)
	}
}
