// Package testrepos makes what tests and the demo work on: databases shaped as
// etherfold's, in which a small farming game is played hour by hour ([Sample]),
// bare repositories, and a libSQL server. Its names are not promised to other programs.
package testrepos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
)

// A Sample is the database of a small farming game, which is played in the same
// way every time. Nobody plays in the fourth and fifth hour of every six.
type Sample struct {
	Path     string    // of the database
	Version  int       // of the processor, from 1, the default. Each pays more for a pumpkin, and is another generation
	Stream   bool      // store the stream too, as a seed needs
	Finality int64     // 12 by default. Each value is another stream
	Indexer  string    // "default" by default
	Start    time.Time // when the game began; 2026-09-01T00:00:00Z by default
}

// Folded describes a sample's canonical generation.
type Folded struct {
	Generation, Stream, Processor string
	Bundle                        string // the path of the processor: game.v1.js beside game.db
	Source                        string // the path of the source: game.source.json
	Hours                         int    // how many have been played
	Tip, Cut                      int64
	Time                          time.Time // of the tip
}

// FoldTo creates the database if need be, folds the sample's generation until
// that many hours have been played, and makes it the canonical one.
func (s Sample) FoldTo(hours int) (Folded, error) {
	return s.fold(func(int) int { return hours })
}

// Advance is like FoldTo, for that many hours more than the generation has.
func (s Sample) Advance(hours int) (Folded, error) {
	return s.fold(func(played int) int { return played + hours })
}

// Open makes the sample's generation the canonical one, for writes of the caller's own.
func (s Sample) Open() (*Fold, error) {
	source, err := identity.ParseSource([]byte(gameSource))
	if err != nil {
		return nil, err
	}
	return OpenFold(s.Path, Processor{
		Indexer:  cmp.Or(s.Indexer, "default"),
		Bundle:   fmt.Appendf(nil, gameBundle, cmp.Or(s.Version, 1)),
		Entities: []snapshot.Declaration{playerEntity, plotEntity, cropEntity},
		Source:   source,
		Config:   identity.Config{}.WithFinality(cmp.Or(s.Finality, 12)),
	})
}

func (s Sample) fold(until func(played int) int) (Folded, error) {
	f, err := s.Open()
	if err != nil {
		return Folded{}, err
	}
	start := cmp.Or(s.Start, time.Date(2026, time.September, 1, 0, 0, 0, 0, time.UTC))
	g := game{fold: f, version: int64(cmp.Or(s.Version, 1)), start: start}
	played := hoursThrough(f.Tip())
	hours := max(played, until(played))
	tip := firstBlock + int64(hours)*blocksAnHour
	for hour := played + 1; hour <= hours; hour++ {
		g.apply(hour)
	}
	f.Advance(tip, tip)
	if stored := hoursThrough(f.Covered()); s.Stream && stored < hours {
		for hour := stored + 1; hour <= hours; hour++ {
			g.store(hour)
		}
		f.Cover(tip)
	}
	stem := strings.TrimSuffix(s.Path, filepath.Ext(s.Path))
	folded := Folded{
		Generation: f.Generation, Stream: f.Stream, Processor: f.Processor,
		Bundle: fmt.Sprintf("%s.v%d.js", stem, g.version), Source: stem + ".source.json",
		Hours: hours, Tip: tip, Cut: tip - f.p.Config.Finality(), Time: g.time(tip),
	}
	return folded, errors.Join(
		f.Close(),
		os.WriteFile(folded.Bundle, f.p.Bundle, 0o644),
		os.WriteFile(folded.Source, []byte(gameSource), 0o644),
	)
}

func hoursThrough(block int64) int {
	return int(max(0, block-firstBlock) / blocksAnHour)
}
