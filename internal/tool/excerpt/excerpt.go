// Package excerpt shortens long texts for people. Lengths are in characters, and an ellipsis marks each cut.
package excerpt

import (
	"fmt"
	"unicode/utf8"
)

const ellipsis = "…"

// Start returns a text's first characters.
func Start(text string, most int) string {
	start := fmt.Sprintf("%.*s", most, text)
	if start == text {
		return text
	}
	return start + ellipsis
}

// Pair shortens two texts so that the place where they first differ stays in both.
func Pair(a, b string, most int) (string, string) {
	if Start(a, most) == a && Start(b, most) == b {
		return a, b
	}
	shared := sharedStart(a, b)
	if utf8.RuneCountInString(shared) <= most/2 {
		return Start(a, most), Start(b, most)
	}
	for range most / 4 { // some of what precedes the difference stays, to place it
		_, size := utf8.DecodeLastRuneInString(shared)
		shared = shared[:len(shared)-size]
	}
	return ellipsis + Start(a[len(shared):], most), ellipsis + Start(b[len(shared):], most)
}

// sharedStart returns the whole characters that both texts start with.
func sharedStart(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return a[:n]
}
