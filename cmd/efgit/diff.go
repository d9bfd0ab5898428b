package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/efgit/efgit/verify"
)

type diffCmd struct {
	A        string `arg:"" help:"The snapshot to compare from."`
	B        string `arg:"" help:"The snapshot to compare to."`
	Examples uint   `default:"3" placeholder:"N" help:"Rows to show for each entity and kind of change (3)."`
	sourceFlags
}

func (diffCmd) Help() string {
	return `A snapshot is a generation, a commit, GENERATION@COMMIT, a preview's name, PREVIEW:GENERATION, the word production, or the file or URL of a body or an index. Digests may be abbreviated. Where no generation is named, it is the one published last.

Example:

	efgit diff 9bcf8890 4e081fcd
	efgit diff production pr-42
	efgit diff 9bcf@4f1c2a7 state.ndjson.gz`
}

func (cmd *diffCmd) Run(ctx context.Context, c *console) error {
	finder := &snapshotFinder{flags: &cmd.sourceFlags, c: c}
	defer finder.close()
	a, err := finder.find(ctx, cmd.A)
	if err != nil {
		return err
	}
	b, err := finder.find(ctx, cmd.B)
	if err != nil {
		return err
	}
	d, err := verify.Diff(ctx, a.body, b.body, int(cmd.Examples), cmd.limits())
	if err != nil {
		return err
	}
	c.printf("from %s\nto   %s", a.name, b.name)
	printDifference(c, d)
	return c.emit(struct {
		A    string `json:"a"`
		B    string `json:"b"`
		Same bool   `json:"same"`
		*verify.Difference
	}{a.name, b.name, d.Same(), d})
}

func printDifference(c *console, d *verify.Difference) {
	if d.SameBlock {
		c.printf("compared at the same block, %d", d.BlockA)
	} else {
		c.printf(
			"the blocks differ, %d and %d, so the rows also show what the chain did in between",
			d.BlockA,
			d.BlockB,
		)
	}
	if d.Same() {
		c.printf("no difference in declarations or rows")
		return
	}
	section(c, []string{"DECLARATIONS"}, d.Declarations, func(change string) []string { return []string{change} })
	section(
		c,
		[]string{"ENTITY", "ROWS", "ADDED", "REMOVED", "CHANGED"},
		d.Entities,
		func(e verify.EntityDiff) []string {
			return []string{
				e.Entity,
				fmt.Sprintf("%d → %d", e.RowsA, e.RowsB),
				fmt.Sprint(e.Added),
				fmt.Sprint(e.Removed),
				fmt.Sprint(e.Changed),
			}
		},
	)
	for _, e := range slices.DeleteFunc(slices.Clone(d.Entities), func(e verify.EntityDiff) bool { return len(e.Examples) == 0 }) {
		c.printf("\n%s", e.Entity)
		for _, example := range e.Examples {
			c.printf("  %.400s", example)
		}
	}
}
