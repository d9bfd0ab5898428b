package gitlayout

import (
	"context"
	"maps"
	"slices"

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
	Labels      map[string]string  `json:"labels,omitempty"` // the generation of each
	Withdrawn   int                `json:"withdrawn"`        // snapshots and seeds
	Bodies      int                `json:"bodies"`
	Stored      int64              `json:"bytesStored"`     // in bodies, previews included
	Superseded  int64              `json:"bytesSuperseded"` // of those, what a prune could remove in time
	// RepositoryGrowth is the bytes of new bodies, less those that they share with earlier ones.
	RepositoryGrowth int64  `json:"repositoryBytesPerDay"`
	Growth           int64  `json:"bytesPerDay"` // of the site: added less removed, over the last 28 days
	Damage           string `json:"damage,omitempty"`
}

// A GenerationStatus is one generation's entry.
type GenerationStatus struct {
	Generation string `json:"generation"`
	index.Snapshot
	Size               int64 `json:"size"`
	Hold               *Hold `json:"hold,omitempty"`
	WithdrawnSnapshots int   `json:"withdrawnSnapshots,omitempty"`
}

// A SeedStatus is one stream's entry.
type SeedStatus struct {
	index.Seed
	Size           int64 `json:"size"`
	Withdrawn      bool  `json:"withdrawn,omitempty"` // this very entry, which no good seed could replace
	WithdrawnSeeds int   `json:"withdrawnSeeds,omitempty"`
}

// A PinStatus is one pin.
type PinStatus struct {
	ContentHash string `json:"contentHash"`
	Pin
}

// Status reads the index and the history's commits. It downloads no body that efgit added.
func (t *Tip) Status(ctx context.Context) (*Status, error) {
	previews, err := t.Previews(ctx)
	if err != nil {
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
	s := &Status{Commit: t.Commit(), Previews: previews}
	if err := t.CheckUndamaged(ctx); format.Reason(err) == Damaged {
		s.Damage = format.Explain(err).Problem
	} else if err != nil {
		return nil, err
	}
	sizes, err := s.weigh(ctx, t, events)
	if err != nil {
		return nil, err
	}
	s.Growth = t.b.siteGrowth(events, sizes)
	s.RepositoryGrowth = t.b.repositoryGrowth(events, sizes)
	return s, s.listTip(ctx, t, sizes)
}

// weigh adds up the bodies, and returns their sizes by path.
func (s *Status) weigh(ctx context.Context, t *Tip, events past) (map[string]int64, error) {
	// With an unreadable index or ledger, nothing is known to be superseded.
	inUse, err := t.inUse(ctx)
	if err != nil && format.Reason(err) == "" {
		return nil, err
	}
	bodies, err := t.inventory(ctx, events)
	if err != nil {
		return nil, err
	}
	s.Bodies, s.Stored = len(bodies), totalSize(bodies)
	sizes := events.sizes()
	for _, body := range bodies {
		sizes[body.Path] = body.Size
		if inUse != nil && !inUse[hashOf(body.Path)] {
			s.Superseded += body.Size
		}
	}
	return sizes, nil
}

func (s *Status) listTip(ctx context.Context, t *Tip, sizes map[string]int64) error {
	l, err := t.ledger(ctx, "")
	if s.Damage != "" && format.Reason(err) == UnreadableLedger {
		l = ledger.New()
	} else if err != nil {
		return err
	}
	in, err := t.entries(ctx, "")
	if err != nil {
		return err
	}
	if s.Damage == "" && in.unreadable != nil {
		return in.unreadable
	}
	s.list(in, l, func(body string) int64 {
		file, _ := t.b.layout.Resolve("", body)
		return sizes[file]
	})
	err = s.markWithdrawnSeeds(ctx, l, t.Site(""), t.b.options.Limits)
	if s.Damage != "" && format.Reason(err) == UnreadableLedger {
		return nil
	}
	return err
}

// list fills in what the index and the ledger say.
func (s *Status) list(in entries, l *ledger.Ledger, sizeOf func(body string) int64) {
	s.Generations, s.Seeds, s.Pins = []GenerationStatus{}, []SeedStatus{}, []PinStatus{}
	s.Labels = l.Labels
	for _, withdrawal := range l.Withdrawals {
		s.Withdrawn += withdrawal.Count
	}
	for _, contentHash := range slices.Sorted(maps.Keys(l.Pins)) {
		s.Pins = append(s.Pins, PinStatus{contentHash, Pin(l.Pins[contentHash])})
	}
	for _, e := range in.list {
		size, withdrawn := sizeOf(e.body()), l.Withdrawals[e.slot.digest].Count
		if e.slot.seed {
			s.Seeds = append(s.Seeds, SeedStatus{Seed: e.seed, Size: size, WithdrawnSeeds: withdrawn})
			continue
		}
		g := GenerationStatus{
			Generation:         e.slot.digest,
			Snapshot:           e.snapshot,
			Size:               size,
			WithdrawnSnapshots: withdrawn,
		}
		if hold, held := l.Holds[g.Generation]; held {
			g.Hold = new(Hold(hold))
		}
		s.Generations = append(s.Generations, g)
	}
}

func (s *Status) markWithdrawnSeeds(
	ctx context.Context,
	l *ledger.Ledger,
	site ledger.Site,
	limits format.Limits,
) error {
	for i, seed := range s.Seeds {
		withdrawn, err := l.IsWithdrawn(ctx, site, seed.Stream, seed.Coverage.ToBlock, seed.ContentHash, limits)
		if err != nil {
			return err
		}
		s.Seeds[i].Withdrawn = withdrawn
	}
	return nil
}
