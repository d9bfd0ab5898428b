package main

import (
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

// A life is one generation's publications, in production or in one preview.
type life struct {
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
}

// livesOf sums up records that are newest first, and keeps that order.
func livesOf(records []gitlayout.Record) []*life {
	var lives []*life
	byName := map[[2]string]*life{}
	for _, r := range records {
		if !r.Publishes() {
			continue
		}
		name := [2]string{r.Preview, r.Generation}
		if byName[name] == nil {
			byName[name] = &life{
				Generation: r.Generation,
				Preview:    r.Preview,
				Stream:     r.Stream,
				Processor:  r.Processor,
				First:      r.Time,
				Last:       r.Time,
				Cut:        r.Cut,
			}
			lives = append(lives, byName[name])
		}
		l := byName[name]
		l.LongestGap = max(l.LongestGap, l.First.Unix()-r.Time.Unix())
		l.First, l.FirstCut = r.Time, r.Cut
		l.Count++
	}
	return lives
}

func printLives(c *console, lives []*life, limit int) error {
	if limit > 0 {
		lives = lives[:min(limit, len(lives))]
	}
	var rows [][]string
	for _, l := range lives {
		if err := c.emit(l); err != nil {
			return err
		}
		rows = append(rows, []string{format.Short(l.Generation), timeText(l.First), timeText(l.Last), fmt.Sprint(l.Cut),
			fmt.Sprint(l.Count), spanText(time.Duration(l.LongestGap) * time.Second), l.Preview})
	}
	c.table([]string{"GENERATION", "FIRST", "LAST", "CUT", "COUNT", "LONGEST GAP"}, rows)
	return nil
}
