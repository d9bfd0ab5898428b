package main

import (
	"bufio"
	"bytes"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"
)

// widestColumn is where aligning stops. Otherwise one long text would pad every other row to its length.
const widestColumn = 100

// table writes aligned rows for people, under a header unless that is nil.
func (c *console) table(header []string, rows [][]string) { c.longTable(header, slices.Values(rows)) }

// longTable goes through the rows twice, first for their widths, and keeps none.
func (c *console) longTable(header []string, rows iter.Seq[[]string]) {
	if c.json {
		return
	}
	widths := map[int]int{}
	for cells := range c.screened(header, rows) {
		for i, cell := range cells {
			if width := utf8.RuneCountInString(cell); width <= widestColumn {
				widths[i] = max(widths[i], width)
			}
		}
	}
	c.writeLines(func(yield func([]byte) bool) {
		var line []byte
		for cells := range c.screened(header, rows) {
			line = line[:0]
			for i, cell := range cells {
				line = fmt.Appendf(line, "%-*s  ", widths[i], cell)
			}
			if !yield(bytes.TrimRight(line, " ")) {
				return
			}
		}
	})
}

// screened yields the header, unless it is nil, and the rows, with each cell made safe to print.
func (c *console) screened(header []string, rows iter.Seq[[]string]) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if header != nil && !yield(rowsOf(header, c.screen)) {
			return
		}
		for row := range rows {
			if !yield(rowsOf(row, c.screen)) {
				return
			}
		}
	}
}

func (c *console) screen(text string) string { return escapeControls(c.redact(text)) }

// emitLines is emit for many values, each of which is JSON already.
func (c *console) emitLines(lines iter.Seq[[]byte]) {
	if !c.json {
		return
	}
	c.writeLines(func(yield func([]byte) bool) {
		for line := range lines {
			if !yield([]byte(c.screen(string(line)))) {
				return
			}
		}
	})
}

// writeLines stops at a failure to write, which stdout keeps for the end of the command.
func (c *console) writeLines(lines iter.Seq[[]byte]) {
	out := bufio.NewWriterSize(c.stdout, 64<<10)
	defer out.Flush()
	for line := range lines {
		if _, err := out.Write(append(line, '\n')); err != nil {
			return
		}
	}
}

// section writes a table after a blank line, unless it would have no row.
func section[T any](c *console, header []string, items []T, row func(T) []string) {
	if len(items) > 0 {
		c.printf("")
		c.table(header, rowsOf(items, row))
	}
}

func rowsOf[T, Row any](items []T, row func(T) Row) []Row {
	rows := make([]Row, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return rows
}
