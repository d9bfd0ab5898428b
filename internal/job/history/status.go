package history

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/publication"
)

// A Status is what is live on a branch, and what it weighs.
type Status struct {
	Commit      string             `json:"commit"`
	Generations []GenerationStatus `json:"generations"`
	Seeds       []SeedStatus       `json:"seeds"`
	Previews    []preview.Summary  `json:"previews"`
	Pins        []PinStatus        `json:"pins"`
	Labels      map[string]string  `json:"labels,omitempty"` // the generation of each
	Withdrawn   int                `json:"withdrawn"`        // snapshots and seeds
	Bodies      int                `json:"bodies"`
	Stored      int64              `json:"bytesStored"`     // in bodies, previews included
	Superseded  int64              `json:"bytesSuperseded"` // of those, what a prune could remove in time
	// RepositoryGrowth is the bytes of new bodies, less those that they share with earlier ones.
	RepositoryGrowth int64  `json:"repositoryBytesPerDay"`
	Growth           int64  `json:"bytesPerDay"` // of the site: added less removed, over the last 28 days
	Damage           string `json:"damage,omitempty"`
	// Keeper is false if the host has none, so that a forced push would go unnoticed.
	Keeper bool `json:"keeper"`
	// Written is the time of the publication's last commit.
	Written time.Time `json:"-"`
}

// A GenerationStatus is one generation's entry.
type GenerationStatus struct {
	Generation string `json:"generation"`
	index.Snapshot
	Size               int64             `json:"size"`
	Epoch              int64             `json:"epoch"`
	Hold               *publication.Hold `json:"hold,omitempty"`
	WithdrawnSnapshots int               `json:"withdrawnSnapshots,omitempty"`
}

// A SeedStatus is one stream's entry.
type SeedStatus struct {
	index.Seed
	Size           int64 `json:"size"`
	Withdrawn      bool  `json:"withdrawn,omitempty"` // this very entry, as only an earlier layout can have it
	WithdrawnSeeds int   `json:"withdrawnSeeds,omitempty"`
}

// A PinStatus is one pin.
type PinStatus struct {
	ContentHash string `json:"contentHash"`
	publication.Pin
}

// StatusOf reads the index and the history's commits. It downloads no body that efgit added.
func StatusOf(ctx context.Context, tip *gitlayout.Tip) (*Status, error) {
	s := &Status{Commit: tip.Commit(), Keeper: tip.HasKeeper()}
	events, err := tip.AllEvents(ctx)
	if err != nil {
		return nil, err
	}
	if len(events) > 0 {
		s.Written = events[0].Time
	}
	if err := s.findDamage(ctx, tip, events); err != nil {
		return nil, err
	}
	s.Previews, err = preview.List(ctx, tip)
	if err != nil {
		return nil, err
	}
	sizes, err := s.weigh(ctx, tip, events)
	if err != nil {
		return nil, err
	}
	s.measureGrowth(tip.Branch, events, sizes)
	state, err := tip.State(ctx, "")
	if err != nil {
		return nil, err
	}
	return s, s.list(state, func(body string) int64 {
		file, _ := tip.Branch.Layout.Resolve("", body)
		return sizes[file]
	})
}

// findDamage returns the error of a branch with no publication, or one that is unreadable for another cause than damage.
func (s *Status) findDamage(ctx context.Context, tip *gitlayout.Tip, events gitlayout.Events) error {
	err := tip.CheckUndamaged(ctx)
	if format.Reason(err) == gitlayout.Damaged {
		s.Damage = format.Explain(err).Problem
		return nil
	}
	if err != nil {
		return err
	}
	// A branch may have only previews.
	if _, err := tip.Index(ctx, ""); err != nil && (len(events) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	_, err = tip.Ledger(ctx, "")
	return err
}

// weigh adds up the bodies, and returns their sizes by path.
func (s *Status) weigh(ctx context.Context, tip *gitlayout.Tip, events gitlayout.Events) (map[string]int64, error) {
	// With an unreadable index or ledger, nothing is known to be superseded.
	inUse, err := tip.InUse(ctx)
	if err != nil && format.Reason(err) == "" {
		return nil, err
	}
	bodies, err := tip.Inventory(ctx, events)
	if err != nil {
		return nil, err
	}
	s.Bodies, s.Stored = len(bodies), gitlayout.TotalSize(bodies)
	sizes := events.Sizes()
	for _, body := range bodies {
		sizes[body.Path] = body.Size
		if inUse != nil && !inUse[index.HashOf(body.Path)] {
			s.Superseded += body.Size
		}
	}
	return sizes, nil
}

// list fills in what the state says.
func (s *Status) list(state publication.State, sizeOf func(body string) int64) error {
	s.Generations, s.Seeds, s.Pins = []GenerationStatus{}, []SeedStatus{}, []PinStatus{}
	s.Labels = state.Labels()
	pins := state.Pins()
	for _, contentHash := range slices.Sorted(maps.Keys(pins)) {
		s.Pins = append(s.Pins, PinStatus{contentHash, pins[contentHash]})
	}
	for line := range state.Lines() {
		e, count := line.Entry, line.Withdrawn.Count
		s.Withdrawn += count
		switch {
		case e.IsSeed:
			withdrawn, err := state.IsWithdrawn(e.Revision())
			if err != nil {
				return err
			}
			s.Seeds = append(s.Seeds, SeedStatus{e.Seed, sizeOf(e.Body()), withdrawn, count})
		case e.Exists():
			g := GenerationStatus{e.Key, e.Snapshot, sizeOf(e.Body()), line.Epoch, line.Hold, count}
			s.Generations = append(s.Generations, g)
		}
	}
	return nil
}
