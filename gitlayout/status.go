package gitlayout

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
)

// A Status is what is live on a branch, and what it weighs.
type Status struct {
	Commit      string             `json:"commit"`
	Generations []GenerationStatus `json:"generations"`
	Seeds       []SeedStatus       `json:"seeds"`
	Previews    []PreviewState     `json:"previews"`
	Pins        []PinStatus        `json:"pins"`
	Bodies      int                `json:"bodies"`
	Stored      int64              `json:"bytesStored"`     // in bodies, previews included
	Superseded  int64              `json:"bytesSuperseded"` // of those, what a prune could remove in time
	Growth      int64              `json:"bytesPerDay"`     // added less removed, over the last 28 days
	Damage      string             `json:"damage,omitempty"`
}

// A GenerationStatus is one generation's entry.
type GenerationStatus struct {
	Generation string `json:"generation"`
	index.Snapshot
	Size int64 `json:"size"`
	Hold *Hold `json:"hold,omitempty"`
}

// A SeedStatus is one stream's entry.
type SeedStatus struct {
	index.Seed
	Size int64 `json:"size"`
}

// A PinStatus is one pin.
type PinStatus struct {
	ContentHash string `json:"contentHash"`
	Pin
}

// growthWindow is whole weeks, so that a weekly prune weighs the same on any day.
const growthWindow = 28 * 24 * time.Hour

// Status reads the index and the history's commits. It downloads no body that efgit added.
func (t *Tip) Status(ctx context.Context) (*Status, error) {
	s := &Status{Commit: t.Commit(), Generations: []GenerationStatus{}, Seeds: []SeedStatus{}, Pins: []PinStatus{}}
	var err error
	if s.Previews, err = t.Previews(ctx); err != nil {
		return nil, err
	}
	events, err := t.past(ctx)
	if err != nil {
		return nil, err
	}
	if len(events) == 0 {
		if _, err := t.Index(ctx, ""); err != nil {
			return nil, err
		}
	}
	if err := t.CheckUndamaged(ctx); format.Reason(err) == Damaged {
		s.Damage = problemOf(err)
	} else if err != nil {
		return nil, err
	}
	sizes, err := s.weigh(ctx, t, events)
	if err != nil {
		return nil, err
	}
	s.Growth = t.b.growth(events, sizes)
	return s, s.list(ctx, t, sizes)
}

// weigh adds up the bodies, and returns their sizes by path.
func (s *Status) weigh(ctx context.Context, t *Tip, events past) (map[string]int64, error) {
	inUse, err := t.inUse(ctx)
	if err != nil && format.Reason(err) == "" {
		return nil, err
	}
	sizes := events.sizes()
	for _, scope := range append(mapped(s.Previews, func(p PreviewState) string { return p.Name }), "") {
		files, err := t.bodies(ctx, scope)
		if err != nil {
			return nil, err
		}
		bodies, err := t.b.measure(ctx, files, sizes)
		if err != nil {
			return nil, err
		}
		for _, body := range bodies {
			sizes[body.Path] = body.Size
			s.Bodies++
			if s.Stored += body.Size; inUse != nil && !inUse[hashOf(body.Path)] {
				s.Superseded += body.Size
			}
		}
	}
	return sizes, nil
}

func (s *Status) list(ctx context.Context, t *Tip, sizes map[string]int64) error {
	l, err := t.ledger(ctx, "")
	if s.Damage != "" && format.Reason(err) == UnreadableLedger {
		l = ledger.New()
	} else if err != nil {
		return err
	}
	for _, contentHash := range slices.Sorted(maps.Keys(l.Pins)) {
		s.Pins = append(s.Pins, PinStatus{contentHash, Pin(l.Pins[contentHash])})
	}
	in, err := t.entries(ctx, "")
	for _, e := range in.list {
		file, _ := t.b.layout.Resolve("", e.body())
		if e.slot.seed {
			s.Seeds = append(s.Seeds, SeedStatus{e.seed, sizes[file]})
			continue
		}
		g := GenerationStatus{Generation: e.slot.digest, Snapshot: e.snapshot, Size: sizes[file]}
		if hold, held := l.Holds[g.Generation]; held {
			g.Hold = new(Hold(hold))
		}
		s.Generations = append(s.Generations, g)
	}
	if err == nil && s.Damage == "" {
		return in.unreadable
	}
	return err
}

// growth returns the bytes a day by which the site has grown since the window's
// start, or since the first publication if that is later. That one is not growth.
func (b *Branch) growth(events past, sizes map[string]int64) int64 {
	if len(events) == 0 {
		return 0
	}
	now := b.options.Now()
	start := slices.MaxFunc([]time.Time{now.Add(-growthWindow), events[len(events)-1].Time}, time.Time.Compare)
	var grown int64
	previews := map[string]int64{}
	for _, e := range slices.Backward(events) {
		change := totalSize(e.Added) - totalSize(e.Removed)
		for _, f := range e.Entries {
			if file, _ := b.layout.Resolve("", f.Body); e.Foreign && !f.Lost {
				change += sizes[file]
			}
		}
		if e.removesPreview() {
			change = -previews[e.Preview]
		}
		previews[e.Preview] += change
		if e.Time.After(start) && !e.Time.After(now) {
			grown += change
		}
	}
	// Less than an hour of history would turn two quick publications into a flood.
	days := max(now.Sub(start), time.Hour).Hours() / 24
	return int64(float64(grown) / days)
}
