package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/jsjson"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

type showCmd struct {
	Snapshot string      `arg:"" optional:"" name:"generation" help:"A generation, or any snapshot that diff takes (the one published last)."`
	Entity   string      `placeholder:"NAME" help:"Only this entity's rows."`
	At       *blockCount `var:"-" placeholder:"BLOCK" help:"The rows as they were at this block (the cut)."`
	SQLite   string      `name:"sqlite" placeholder:"FILE" help:"Write them to a new SQLite file, one table an entity."`
	sourceFlags
}

func (showCmd) Help() string {
	return `A u256 is shown in decimal. --json prints one row a line. --at reaches as far back as the --history that the snapshot was published with.

Example:

	efgit show --entity player
	efgit show 9bcf8890 --at 1003500 --json
	efgit show --url https://game.example/publication.json --sqlite state.db`
}

func (cmd *showCmd) Run(ctx context.Context, c *console) error {
	finder := &snapshotFinder{flags: &cmd.sourceFlags, c: c}
	defer finder.close()
	chosen, err := finder.find(ctx, cmp.Or(cmd.Snapshot, cmd.Preview+":"))
	if err != nil {
		return err
	}
	state, err := verify.Load(ctx, chosen.body, int64(*cmp.Or(cmd.At, new(blockCount(verify.AtCut)))), cmd.limits())
	if err != nil {
		return err
	}
	if err := cmd.narrow(state); err != nil {
		return err
	}
	if cmd.SQLite != "" {
		return cmd.writeTables(ctx, c, state)
	}
	c.printf("%s, at block %d", chosen.name, state.Block)
	for _, d := range state.Entities {
		if c.json {
			err = emitRows(c, state, d)
		} else {
			printRows(c, state, d)
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// narrow leaves the state only the entity that is asked for.
func (cmd *showCmd) narrow(state *verify.State) error {
	if cmd.Entity == "" {
		return nil
	}
	names := rowsOf(state.Entities, func(d snapshot.Declaration) string { return d.Name })
	i := slices.Index(names, cmd.Entity)
	if i < 0 {
		return format.Refuse("unknown-entity", "the snapshot has no entity %s", cmd.Entity).
			Suggest("It has: %s.", cmp.Or(strings.Join(names, ", "), "none")).With("entities", names)
	}
	state.Entities = state.Entities[i : i+1]
	return nil
}

func (cmd *showCmd) writeTables(ctx context.Context, c *console, state *verify.State) error {
	if err := produce.WriteTables(ctx, cmd.SQLite, state); err != nil {
		return err
	}
	rows := 0
	for _, d := range state.Entities {
		rows += state.Count(d.Name)
	}
	c.printf(
		"wrote %s of block %d to %s in %s",
		countText(rows, "row", ""),
		state.Block,
		countText(len(state.Entities), "table", ""),
		cmd.SQLite,
	)
	return c.emit(
		map[string]any{
			"outcome": "written",
			"file":    cmd.SQLite,
			"block":   state.Block,
			"tables":  len(state.Entities),
			"rows":    rows,
		},
	)
}

// readable puts each u256 of a row in decimal.
func readable(d snapshot.Declaration, row []snapshot.Value) []snapshot.Value {
	for i, field := range d.Fields {
		row[len(d.ID)+i] = field.Readable(row[len(d.ID)+i])
	}
	return row
}

func printRows(c *console, state *verify.State, d snapshot.Declaration) {
	c.printf("\n%s: %s", d.Name, countText(state.Count(d.Name), "row", ""))
	if state.Count(d.Name) == 0 {
		return
	}
	c.longTable(d.Columns(), func(yield func([]string) bool) {
		for row := range state.Rows(d.Name) {
			if !yield(rowsOf(readable(d, row), snapshot.Value.Text)) {
				return
			}
		}
	})
}

// emitRows nests the columns, since one of them may be called "entity".
func emitRows(c *console, state *verify.State, d snapshot.Declaration) error {
	columns := d.Columns()
	for row := range state.Rows(d.Name) {
		object := []byte{'{'}
		for i, v := range readable(d, row) {
			object = append(append(append(jsjson.Append(object, columns[i]), ':'), v...), ',')
		}
		object[len(object)-1] = '}'
		if err := c.emit(struct {
			Entity string          `json:"entity"`
			Row    json.RawMessage `json:"row"`
		}{d.Name, object}); err != nil {
			return err
		}
	}
	return nil
}
