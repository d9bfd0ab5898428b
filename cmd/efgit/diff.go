package main

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

type diffCmd struct {
	A        string `arg:"" help:"The snapshot to compare from."`
	B        string `arg:"" help:"The snapshot to compare to."`
	Examples uint32 `default:"3" placeholder:"N" help:"Rows to show for each entity and kind of change (3)."`
	sourceFlags
}

func (diffCmd) Help() string {
	return `A snapshot is the word production, a preview's name, a label, a generation, PREVIEW:GENERATION,
a commit, or the file or URL of a body or an index. NAME@TIME and NAME@COMMIT are a snapshot as it was then.
Digests may be abbreviated. "production pr-42" gives the comparison that the preview's comment and page show.

Example:

	efgit diff production pr-42
	efgit diff main@2026-03-03 main
	efgit diff 9bcf@4f1c2a7 state.ndjson.gz`
}

func (cmd *diffCmd) Run(ctx context.Context, c *console) error {
	finder := cmd.finder(c)
	defer finder.Close()
	d, err := finder.Diff(ctx, cmd.A, cmd.B, int(cmd.Examples))
	if err != nil {
		return err
	}
	if d.StreamsDiffer() {
		const meaning = "the contracts, the events or the stream config changed, so no app can use both"
		c.printf("the streams differ, %s and %s: %s", format.Short(d.StreamA), format.Short(d.StreamB), meaning)
	}
	c.printf("from %s\nto   %s", d.A, d.B)
	if d.Recorded != "" {
		command := "efgit diff production: " + d.Recorded + ":"
		c.printf("as of the preview's latest push; `%s` compares what the two have now", command)
	}
	printDifference(c, d.Difference)
	return c.emit(d)
}

func printDifference(c *console, d *verify.Difference) {
	if d.SameBlock {
		c.printf("compared at the same block, %d", d.BlockA)
	} else {
		const caveat = "so the rows also show what the chain did in between"
		c.printf("the blocks differ, %d and %d, %s", d.BlockA, d.BlockB, caveat)
	}
	if d.Same() {
		c.printf("no difference in declarations or rows")
		return
	}
	section(c, []string{"DECLARATIONS"}, d.Declarations, func(change string) []string { return []string{change} })
	section(c, []string{"ENTITY", "ROWS", "ADDED", "REMOVED", "CHANGED"}, d.Entities, countsOf)
	for _, e := range d.Entities {
		if len(e.Examples) > 0 {
			c.printf("\n%s", e.Entity)
		}
		for _, example := range e.Examples {
			c.printf("  %s", example)
		}
	}
}

func countsOf(e verify.EntityDiff) []string {
	rows := fmt.Sprintf("%d → %d", e.RowsA, e.RowsB)
	return []string{e.Entity, rows, fmt.Sprint(e.Added), fmt.Sprint(e.Removed), fmt.Sprint(e.Changed)}
}
