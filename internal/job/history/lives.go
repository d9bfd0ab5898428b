package history

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/gitlayout"
)

// A Life is one generation's publications, in production or in one preview.
type Life struct {
	Generation string    `json:"generation"`
	Preview    string    `json:"preview,omitempty"`
	Stream     string    `json:"stream"`
	Processor  string    `json:"processor"`
	First      time.Time `json:"first"`
	Last       time.Time `json:"last"`
	FirstCut   int64     `json:"firstCut"`
	Cut        int64     `json:"cut"`
	Count      int       `json:"count"`
	LongestGap int64     `json:"longestGapSeconds"`
	Withdrawn  int       `json:"withdrawn,omitempty"`
	Labels     []string  `json:"labels,omitempty"` // that point at it now
}

// Lives sums up by generation the records that the query matches, the last published first.
// The query's limit counts lives.
func (q Query) Lives(ctx context.Context, tip *gitlayout.Tip) ([]*Life, Log, error) {
	limit := q.Limit
	q.Limit = 0
	log, err := q.Run(ctx, tip)
	if err != nil {
		return nil, log, err
	}
	lives := livesOf(log.Records)
	if limit > 0 && limit < len(lives) {
		lives = lives[:limit]
	}
	labels, err := labelsAfter(ctx, tip, nil)
	for _, l := range lives {
		if l.Preview == "" {
			l.Labels = LabelsOf(l.Generation, labels)
		}
	}
	return lives, log, err
}

// LabelsOf returns the labels that point at a generation, sorted.
func LabelsOf(generation string, labels map[string]string) []string {
	var found []string
	for label, target := range labels {
		if target == generation {
			found = append(found, label)
		}
	}
	slices.Sort(found)
	return found
}

func livesOf(newestFirst []gitlayout.Record) []*Life {
	type name struct{ preview, generation string }
	var lives []*Life
	byName := map[name]*Life{}
	for _, r := range newestFirst {
		if !r.Publishes() {
			continue
		}
		l := byName[name{r.Preview, r.Generation}]
		if l == nil {
			l = &Life{Generation: r.Generation, Preview: r.Preview, Stream: r.Stream, Processor: r.Processor}
			l.First, l.Last, l.Cut = r.Time, r.Time, r.Cut
			byName[name{r.Preview, r.Generation}] = l
			lives = append(lives, l)
		}
		l.LongestGap = max(l.LongestGap, l.First.Unix()-r.Time.Unix())
		l.First, l.FirstCut = r.Time, r.Cut
		l.Count++
		if slices.Contains(r.Flags, gitlayout.FlagWithdrawn) {
			l.Withdrawn++
		}
	}
	return lives
}
