package main

import (
	"bufio"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// widestColumn is where aligning stops. Otherwise one long text would pad every other row to its length.
	widestColumn = 100
	gutter       = 2
	pieceSize    = 64 << 10 // of output
)

// table writes aligned rows for people, under a header unless that is nil.
func (c *console) table(header []string, rows [][]string) { c.longTable(header, slices.Values(rows)) }

// longTable goes through the rows twice, first for their widths, and keeps none.
func (c *console) longTable(header []string, rows iter.Seq[[]string]) {
	if c.json {
		return
	}
	widths := map[int]int{}
	for cells := range withHeader(header, rows) {
		for i, cell := range cells {
			if len(cell) > utf8.UTFMax*widestColumn {
				continue
			}
			if width := utf8.RuneCountInString(escapeControls(c.redact(cell))); width <= widestColumn {
				widths[i] = max(widths[i], width)
			}
		}
	}
	out := bufio.NewWriterSize(c.stdout, pieceSize)
	defer out.Flush()
	for cells := range withHeader(header, rows) {
		padding := 0 // is written only before a cell, so that no line ends in it
		for i, cell := range cells {
			if cell == "" {
				padding += widths[i] + gutter
				continue
			}
			_, _ = out.WriteString(strings.Repeat(" ", padding))
			width := c.writeEscaped(out, cell)
			padding = max(widths[i]-width, 0) + gutter
		}
		if out.WriteByte('\n') != nil {
			return // stdout keeps the failure for the end of the command
		}
	}
}

func withHeader(header []string, rows iter.Seq[[]string]) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if header == nil || yield(header) {
			rows(yield)
		}
	}
}

// emitLines is emit for many values, each of which is JSON already.
func (c *console) emitLines(lines iter.Seq[[]byte]) {
	if !c.json {
		return
	}
	out := bufio.NewWriterSize(c.stdout, pieceSize)
	defer out.Flush()
	for line := range lines {
		c.writeEscaped(out, string(line))
		if out.WriteByte('\n') != nil {
			return // stdout keeps the failure for the end of the command
		}
	}
}

// writeEscaped makes text safe to print, and returns how many characters it wrote.
// It works in pieces, because escaping can make a long value six times as long.
func (c *console) writeEscaped(out *bufio.Writer, text string) (width int) {
	for rest := c.redact(text); rest != ""; {
		end := min(len(rest), pieceSize)
		for end < len(rest) && !utf8.RuneStart(rest[end]) {
			end++
		}
		piece := escapeControls(rest[:end])
		_, _ = out.WriteString(piece) // out keeps a failure for its next write
		width += utf8.RuneCountInString(piece)
		rest = rest[end:]
	}
	return width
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
