package jsjson

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Strings are read and written here, since jsontext would replace their lone surrogates.

// Each of these bytes has an escape of one letter.
const (
	escapedBytes  = "\"\\\b\t\n\f\r/"
	escapeLetters = `"\btnfr/`
)

// unquote returns the content of a valid JSON string.
func unquote(quoted []byte) string {
	rest := quoted[1 : len(quoted)-1]
	var text strings.Builder
	text.Grow(len(rest))
	for {
		plain, escaped, hasEscape := bytes.Cut(rest, []byte{'\\'})
		text.Write(plain)
		if !hasEscape {
			return text.String()
		}
		rest = unescape(&text, escaped)
	}
}

// unescape takes what follows a backslash, writes its first character, and returns the rest.
func unescape(text *strings.Builder, escaped []byte) (rest []byte) {
	if i := strings.IndexByte(escapeLetters, escaped[0]); i >= 0 {
		text.WriteByte(escapedBytes[i])
		return escaped[1:]
	}
	unit, rest := codeUnit(escaped[1:])
	if !utf16.IsSurrogate(unit) {
		text.WriteRune(unit)
		return rest
	}
	if next, isUnit := bytes.CutPrefix(rest, []byte(`\u`)); isUnit {
		second, afterPair := codeUnit(next)
		if pair := utf16.DecodeRune(unit, second); pair != utf8.RuneError {
			text.WriteRune(pair)
			return afterPair
		}
	}
	text.Write([]byte{0xed, 0x80 | byte(unit>>6&0x3f), 0x80 | byte(unit&0x3f)})
	return rest
}

func codeUnit(digits []byte) (unit rune, rest []byte) {
	n, _ := strconv.ParseUint(string(digits[:4]), 16, 16)
	return rune(n), digits[4:]
}

// AppendString appends s as a JSON string.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' && c != 0xed {
			continue
		}
		unit, size := rune(c), 1
		if c == 0xed {
			unit = surrogateAt(s, i)
			if unit == 0 {
				continue
			}
			size = 3
		}
		dst = append(dst, s[start:i]...)
		if at := strings.IndexByte(escapedBytes, c); at >= 0 {
			dst = append(dst, '\\', escapeLetters[at])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, unit)
		}
		start = i + size
	}
	return append(append(dst, s[start:]...), '"')
}

// surrogateAt returns the lone surrogate that starts at s[i], or 0.
func surrogateAt(s string, i int) rune {
	if i+2 >= len(s) || s[i] != 0xed || s[i+1] < 0xa0 || s[i+1] > 0xbf || s[i+2]&0xc0 != 0x80 {
		return 0
	}
	return 0xd000 | rune(s[i+1]&0x3f)<<6 | rune(s[i+2]&0x3f)
}

// UTF16 returns the code units of s, by which JavaScript orders and hashes it.
func UTF16(s string) []uint16 {
	units := make([]uint16, 0, len(s))
	for i := 0; i < len(s); {
		if lone := surrogateAt(s, i); lone != 0 {
			units = append(units, uint16(lone))
			i += 3
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		units = utf16.AppendRune(units, r)
		i += size
	}
	return units
}
