package jsjson

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Append appends JSON.stringify(v). Beside parsed values it takes integers, and structs with JSON tags.
func Append(dst []byte, v any) []byte {
	switch v := v.(type) {
	case float64:
		return AppendNumber(dst, v)
	case string:
		return AppendString(dst, v)
	case []any:
		dst = append(dst, '[')
		for _, item := range v {
			dst = append(Append(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case *Object:
		dst = append(dst, '{')
		for key, item := range v.All() {
			dst = append(AppendString(dst, key), ':')
			dst = append(Append(dst, item), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	}
	text, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("jsjson: %T is not a JSON value", v))
	}
	return append(dst, text...)
}

// AppendNumber appends f in ECMAScript's shortest form; null if it is not finite.
func AppendNumber(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case f == 0: // Go would write -0
		return append(dst, '0')
	}
	return jsontext.AppendFloat(dst, f, 64)
}

// AppendString appends s as a JSON string. jsontext would replace its lone surrogates.
func AppendString(dst []byte, s string) []byte {
	const escapedBytes, escapeLetters = "\"\\\b\t\n\f\r", `"\btnfr`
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
