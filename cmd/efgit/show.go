package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/job/inspect"
	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/produce"
	"github.com/efgit/efgit/verify"
)

type showCmd struct {
	Snapshot string      `arg:"" optional:"" name:"generation" help:"Any snapshot that diff takes (the one published last)."`
	Entity   string      `placeholder:"NAME" help:"Only this entity's rows."`
	ID       []string    `var:"-" xor:"rows" sep:"none" placeholder:"VALUE" help:"Only the row with this id. Repeat it for each column."`
	At       *blockCount `var:"-" placeholder:"BLOCK" help:"The rows as they were at this block (the cut)."`
	SQLite   string      `name:"sqlite" xor:"rows" placeholder:"FILE" help:"Write them to a new SQLite file, one table an entity."`
	sourceFlags
}

func (showCmd) Help() string {
	return `A u256 is shown in decimal. --json prints one row a line. GENERATION@TIME is the snapshot that was
live at that time, and --at reaches as far back as the --history that a snapshot was published with.

Example:

	efgit show --entity player
	efgit show main@2026-03-03T12:00Z --id 0xc48d15e04e723f50fcf2ea92ff6c7f92c24fd6c4
	efgit show --url https://game.example/publication.json --sqlite state.db`
}

func (cmd *showCmd) Run(ctx context.Context, c *console) error {
	selection := inspect.Selection{Block: verify.AtCut, Entity: cmd.Entity, ID: cmd.ID}
	if cmd.At != nil {
		selection.Block = int64(*cmd.At)
	}
	finder := cmd.finder(c)
	defer finder.Close()
	view, err := finder.Show(ctx, cmd.Snapshot, selection)
	if err != nil {
		return err
	}
	defer view.Close()
	if cmd.SQLite != "" {
		return cmd.writeSQLite(ctx, c, view)
	}
	c.printf("%s, at block %d", view.Name, view.Block)
	for _, table := range view.Tables {
		printRows(ctx, c, table)
		emitRows(ctx, c, table)
	}
	return cmp.Or(view.Err(), context.Cause(ctx))
}

func (cmd *showCmd) writeSQLite(ctx context.Context, c *console, view *inspect.View) error {
	if err := produce.WriteTables(ctx, cmd.SQLite, view.State); err != nil {
		return err
	}
	rows, tables := 0, len(view.Tables)
	for _, table := range view.Tables {
		rows += table.Count
	}
	c.printf("wrote %s of block %d to %s in %s",
		countText(rows, "row", ""), view.Block, countText(tables, "table", ""), cmd.SQLite)
	printSortingHint(c, view.Tables)
	return c.emit(map[string]any{
		"outcome": "written", "file": cmd.SQLite, "block": view.Block, "tables": tables, "rows": rows,
	})
}

func printSortingHint(c *console, tables []inspect.Table) {
	for _, table := range tables {
		if i := slices.IndexFunc(table.Fields, func(f snapshot.Field) bool { return f.U256 }); i >= 0 {
			query := "SELECT * FROM _" + table.Name + " ORDER BY _" + table.Fields[i].Name
			c.printf("a u256 is text; to sort it as a number: %s", query)
			return
		}
	}
}

func printRows(ctx context.Context, c *console, table inspect.Table) {
	c.printf("\n%s: %s", table.Name, countText(table.Count, "row", ""))
	if table.Count == 0 {
		return
	}
	c.longTable(table.Columns(), func(yield func([]string) bool) {
		for row := range table.Rows {
			if ctx.Err() != nil || !yield(rowsOf(row, snapshot.Value.Text)) {
				return
			}
		}
	})
}

// emitRows nests the columns, since one of them may be called "entity".
func emitRows(ctx context.Context, c *console, table inspect.Table) {
	columns := table.Columns()
	c.emitLines(func(yield func([]byte) bool) {
		var line []byte
		for row := range table.Rows {
			line = jsjson.AppendString(append(line[:0], `{"entity":`...), table.Name)
			line = append(line, `,"row":`...)
			separator := byte('{')
			for i, v := range row {
				line = jsjson.AppendString(append(line, separator), columns[i])
				line = append(append(line, ':'), v...)
				separator = ','
			}
			line = append(line, "}}"...)
			if ctx.Err() != nil || !yield(line) {
				return
			}
		}
	})
}
