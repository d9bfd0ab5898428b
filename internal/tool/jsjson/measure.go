package jsjson

import "bytes"

// DeeperThan reports whether text opens more than that many arrays and objects at once.
func DeeperThan(text []byte, levels int) bool {
	if bytes.Count(text, []byte{'['})+bytes.Count(text, []byte{'{'}) <= levels {
		return false
	}
	depth := 0
	for c := range outsideStrings(text) {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth > levels {
			return true
		}
	}
	return false
}

// MoreValuesThan reports whether text's arrays and objects have more than that many items and members in all.
// An empty one counts as having one.
func MoreValuesThan(text []byte, most int) bool {
	if len(text) <= most {
		return false
	}
	values := 0
	for c := range outsideStrings(text) {
		if c == ',' || c == '[' || c == '{' {
			values++
		}
	}
	return values > most
}

// outsideStrings yields the bytes of text that are in no string.
func outsideStrings(text []byte) func(yield func(byte) bool) {
	return func(yield func(byte) bool) {
		for at := 0; at < len(text); at++ {
			if text[at] == '"' {
				at = closingQuote(text, at)
			} else if !yield(text[at]) {
				return
			}
		}
	}
}

// closingQuote returns where the string that opens at start ends; len(text) if it does not.
func closingQuote(text []byte, start int) int {
	for at := start + 1; ; at++ {
		distance := bytes.IndexByte(text[at:], '"')
		if distance < 0 {
			return len(text)
		}
		at += distance
		backslashes := 0
		for text[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}
