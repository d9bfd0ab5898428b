package jsjson

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	escapedBytes  = "\"\\\b\t\n\f\r"
	escapeLetters = "\"\\btnfr"
)

// Append appends JSON.stringify(v). Beside parsed values it takes an int, an
// int64 and a []string.
func Append(dst []byte, v any) []byte {
	return appendValue(dst, v, "")
}

// AppendIndented appends JSON.stringify(v, null, "\t").
func AppendIndented(dst []byte, v any) []byte {
	return appendValue(dst, v, "\n")
}

// appendValue starts each line with margin, which is empty for compact output.
func appendValue(dst []byte, v any, margin string) []byte {
	switch v := v.(type) {
	case nil:
		return append(dst, "null"...)
	case bool:
		return strconv.AppendBool(dst, v)
	case float64:
		return AppendNumber(dst, v)
	case int:
		return strconv.AppendInt(dst, int64(v), 10)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case string:
		return AppendString(dst, v)
	case []string:
		return appendList(dst, v, margin)
	case []any:
		return appendList(dst, v, margin)
	case *Object:
		return appendObject(dst, v, margin)
	}
	panic(fmt.Sprintf("jsjson: %T is not a JSON value", v))
}

func deeper(margin string) string {
	if margin == "" {
		return ""
	}
	return margin + "\t"
}

func appendList[T any](dst []byte, list []T, margin string) []byte {
	if len(list) == 0 {
		return append(dst, "[]"...)
	}
	inner, separator := deeper(margin), byte('[')
	for _, item := range list {
		dst = appendValue(append(append(dst, separator), inner...), item, inner)
		separator = ','
	}
	return append(append(dst, margin...), ']')
}

func appendObject(dst []byte, o *Object, margin string) []byte {
	if o.Len() == 0 {
		return append(dst, "{}"...)
	}
	inner, separator := deeper(margin), byte('{')
	for key, item := range o.All() {
		dst = append(AppendString(append(append(dst, separator), inner...), key), ':')
		if margin != "" {
			dst = append(dst, ' ')
		}
		dst = appendValue(dst, item, inner)
		separator = ','
	}
	return append(append(dst, margin...), '}')
}

// AppendNumber appends f in ECMAScript's shortest form; null if it is not finite.
func AppendNumber(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, "null"...)
	case abs == 0:
		return append(dst, '0')
	case abs >= 1e-6 && abs < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	// Go pads the exponent to two digits.
	if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' {
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

// AppendString appends s as a JSON string.
func AppendString[S ~string | ~[]byte](dst []byte, s S) []byte {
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
func surrogateAt[S ~string | ~[]byte](s S, i int) rune {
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
