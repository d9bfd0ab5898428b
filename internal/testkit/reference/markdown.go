package reference

import (
	"fmt"
	"regexp"
	"strings"
)

// Table returns a Markdown table, of which the first row is the header.
func Table(rows [][]string) string {
	var text strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return text.String()
}

// Code returns names as a list of code spans.
func Code(names ...string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

var flagInProse = regexp.MustCompile(`(^|[ (])(--[a-z]+(?:-[a-z]+)*|-[a-z]\b)`)

// Prose turns a comment or a help text into one line of Markdown.
func Prose(text string) string {
	line := strings.Join(strings.Fields(text), " ")
	return flagInProse.ReplaceAllString(strings.ReplaceAll(line, "<", `\<`), "$1`$2`")
}

// Fill returns the page with each section's text between "<!-- generated: NAME -->" and "<!-- end -->".
func Fill(page string, sections map[string]string) (string, error) {
	const end = "<!-- end -->"
	for name, text := range sections {
		start := "<!-- generated: " + name + " -->"
		before, rest, hasStart := strings.Cut(page, start)
		_, after, hasEnd := strings.Cut(rest, end)
		if !hasStart || !hasEnd {
			return "", fmt.Errorf("the page lacks %s, or the %s after it", start, end)
		}
		page = before + start + "\n\n" + strings.TrimSpace(text) + "\n\n" + end + after
	}
	return page, nil
}
