package jsjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// ErrTooDeep reports a document that nests deeper than its reader allows.
var ErrTooDeep = errors.New("nested too deeply")

// Parse reads data as a browser's Response.json does: a leading BOM is dropped,
// bad UTF-8 becomes U+FFFD, and the last of two equal keys wins. Arrays and
// objects may nest maxDepth levels.
func Parse(data []byte, maxDepth int) (any, error) {
	text, err := decoded(data)
	if err != nil {
		return nil, err
	}
	if DeeperThan(text, maxDepth) {
		return nil, fmt.Errorf("%w: more than %d levels", ErrTooDeep, maxDepth)
	}
	if !json.Valid(text) {
		return nil, syntaxError(text)
	}
	return ParseValid(text), nil
}

// ParseValid is Parse for text that is known to be valid JSON, in UTF-8, and not too deep.
func ParseValid(text []byte) any {
	return (&parser{text: text}).value()
}

// Pick is ParseValid for some members of an object. It builds no other. It returns nil if text is not an object.
func Pick(text []byte, keys ...string) *Object {
	p := &parser{text: text}
	if p.next() != '{' {
		return nil
	}
	o := &Object{members: make([]member, 0, len(keys))}
	for p.at++; p.next() != '}'; {
		if key := p.string(); slices.Contains(keys, key) {
			o.Set(key, p.value())
		} else {
			p.skip()
		}
	}
	return o
}

// decoded returns data as text. Nearly all data is that already, and is not copied.
func decoded(data []byte) ([]byte, error) {
	if utf8.Valid(data) {
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	return unicode.UTF8BOM.NewDecoder().Bytes(data)
}

func syntaxError(text []byte) error {
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte{'\n'}), err)
	}
	return err
}

// A parser builds values from text that is known to be valid JSON.
type parser struct {
	text []byte
	at   int
}

// next skips white space and separators, which valid JSON makes redundant.
func (p *parser) next() byte {
	for ; ; p.at++ {
		if c := p.text[p.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
}

func (p *parser) value() any {
	switch p.next() {
	case '{':
		o := new(Object)
		for p.at++; p.next() != '}'; {
			o.Set(p.string(), p.value())
		}
		p.at++
		return o
	case '[':
		list := []any{}
		for p.at++; p.next() != ']'; {
			list = append(list, p.value())
		}
		p.at++
		return list
	case '"':
		return p.string()
	case 't':
		p.at += len("true")
		return true
	case 'f':
		p.at += len("false")
		return false
	case 'n':
		p.at += len("null")
		return nil
	}
	rest := p.text[p.at:]
	digits := rest[:len(rest)-len(bytes.TrimLeft(rest, "+-.0123456789Ee"))]
	p.at += len(digits)
	// The only possible error is overflow, whose infinity is JavaScript's answer too.
	f, _ := strconv.ParseFloat(string(digits), 64)
	return f
}

// skip passes over a value.
func (p *parser) skip() {
	switch p.next() {
	case '"':
		p.at = closingQuote(p.text, p.at) + 1
	case '{', '[':
		for p.at++; p.next() != '}' && p.next() != ']'; {
			p.skip()
		}
		p.at++
	default:
		p.at += bytes.IndexAny(p.text[p.at:], ",]}")
	}
}

func (p *parser) string() string {
	end := closingQuote(p.text, p.at)
	p.at++
	var out strings.Builder
	out.Grow(end - p.at)
	var unescaped [utf8.UTFMax]byte
	for p.at < end {
		plain, _, hasEscape := bytes.Cut(p.text[p.at:end], []byte{'\\'})
		out.Write(plain)
		p.at += len(plain)
		if hasEscape {
			p.at++
			out.Write(p.escape(unescaped[:0]))
		}
	}
	p.at++
	return out.String()
}

func (p *parser) escape(out []byte) []byte {
	c := p.text[p.at]
	p.at++
	if i := bytes.IndexByte([]byte(escapeLetters), c); i >= 0 {
		return append(out, escapedBytes[i])
	}
	if c != 'u' {
		return append(out, c)
	}
	r := codeUnit(p.text[p.at:])
	p.at += 4
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(out, r)
	}
	if rest, ok := bytes.CutPrefix(p.text[p.at:], []byte(`\u`)); ok {
		if pair := utf16.DecodeRune(r, codeUnit(rest)); pair != utf8.RuneError {
			p.at += 6
			return utf8.AppendRune(out, pair)
		}
	}
	return append(out, 0xed, 0x80|byte(r>>6&0x3f), 0x80|byte(r&0x3f))
}

func codeUnit(hex []byte) rune {
	n, _ := strconv.ParseUint(string(hex[:4]), 16, 16)
	return rune(n)
}
