// Package markdown puts someone else's text into Markdown so that it stays text.
//
// It always uses code, never backslashes: forges look for @mentions, issue
// numbers and URLs after they have rendered escapes, and skip only code.
package markdown

import (
	"fmt"
	"strings"
	"unicode"
)

// Code returns text as inline code that is also safe in a table's cell.
func Code(text string) string {
	// Renderers disagree on how a pipe is escaped in a cell, so none is written.
	text = escape(text, "|")
	ticks := ticksAround(text, 1)
	if text == "" || len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Block returns lines as a fenced block of code. It goes at the start of a line.
func Block(language string, lines []string) string {
	var content strings.Builder
	for _, line := range lines {
		content.WriteString(escape(line, "") + "\n")
	}
	fence := ticksAround(content.String(), 3)
	return fence + language + "\n" + content.String() + fence
}

// Link returns a link. Its label is Markdown already.
func Link(label, address string) string {
	var encoded strings.Builder
	for _, b := range []byte(address) {
		if b <= ' ' || b > '~' || strings.IndexByte("()<>\\`|\"", b) >= 0 {
			fmt.Fprintf(&encoded, "%%%02X", b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return "[" + label + "](" + encoded.String() + ")"
}

// Table returns a table. Its cells are Markdown already.
func Table(header []string, rows [][]string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	lines := []string{line(header), "|" + strings.Repeat(" --- |", len(header))}
	for _, row := range rows {
		lines = append(lines, line(row))
	}
	return strings.Join(lines, "\n")
}

// escape writes as JSON would each character that could end a line, reorder it, or is one of also.
// It also breaks up long runs of backticks, since GitHub closes no inline code that has more than 80.
func escape(text, also string) string {
	const longestRun = 16
	var out strings.Builder
	run := 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		if run > longestRun || strings.ContainsRune(also, r) ||
			unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&out, `\u%04x`, r)
			run = 0
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// ticksAround returns a run of backticks that text does not have.
func ticksAround(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}
