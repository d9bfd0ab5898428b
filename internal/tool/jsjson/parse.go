package jsjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
)

// Lenient allows what JavaScript does: a name twice, and half a surrogate pair.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// decoders are reused, since making one costs more than reading a short line with it.
var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Decode returns data as a browser reads it: a leading BOM is dropped, and bad UTF-8 becomes U+FFFD.
func Decode(data []byte) []byte {
	if utf8.Valid(data) {
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	}
	text, _ := unicode.UTF8BOM.NewDecoder().Bytes(data) // it replaces what it cannot decode
	return text
}

// Parse reads data as a browser's Response.json does: the last of two equal keys wins.
// Arrays and objects may nest maxDepth levels.
func Parse(data []byte, maxDepth int) (any, error) {
	text := Decode(data)
	if DeeperThan(text, maxDepth) {
		return nil, fmt.Errorf("nested too deeply: more than %d levels", maxDepth)
	}
	if jsontext.Value(text).IsValid(Lenient...) {
		return ParseValid(text), nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte{'\n'}), err)
	}
	return nil, err
}

// ParseValid is Parse for text that is known to be valid JSON, in UTF-8, and not too deep.
func ParseValid(text []byte) any { return parse(text, nil) }

// Pick is ParseValid for some members of an object. It builds no other. It returns nil if text is not an object.
func Pick(text []byte, keys ...string) *Object {
	o, _ := parse(text, keys).(*Object)
	return o
}

func parse(text []byte, only []string) any {
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(text), Lenient...)
	return build(d, only)
}

// build returns the next value. Of an object it keeps the members in only, or all if that is nil.
// The text is valid, so no read fails.
func build(d *jsontext.Decoder, only []string) any {
	switch d.PeekKind() {
	case '{':
		o := new(Object)
		_, _ = d.ReadToken()
		for d.PeekKind() == '"' {
			key, _ := d.ReadValue()
			if name := unquote(key); only == nil || slices.Contains(only, name) {
				o.Set(name, build(d, nil))
			} else {
				_ = d.SkipValue()
			}
		}
		_, _ = d.ReadToken()
		return o
	case '[':
		list := []any{}
		_, _ = d.ReadToken()
		for d.PeekKind() != ']' && d.PeekKind() != jsontext.KindInvalid {
			list = append(list, build(d, nil))
		}
		_, _ = d.ReadToken()
		return list
	}
	text, _ := d.ReadValue()
	switch text.Kind() {
	case '"':
		return unquote(text)
	case '0':
		// The only possible error is overflow, whose infinity is JavaScript's answer too.
		f, _ := strconv.ParseFloat(string(text), 64)
		return f
	case 't', 'f':
		return text.Kind() == 't'
	}
	return nil
}

// DeeperThan reports whether text opens more than that many arrays and objects at once.
func DeeperThan(text []byte, levels int) bool {
	if bytes.Count(text, []byte{'['})+bytes.Count(text, []byte{'{'}) <= levels {
		return false
	}
	depth, _ := measure(text)
	return depth > levels
}

// MoreValuesThan reports whether text's arrays and objects have more than that many items and members in all.
func MoreValuesThan(text []byte, most int) bool {
	if len(text) <= most {
		return false
	}
	_, values := measure(text)
	return values > most
}

// measure builds nothing. It stops at a syntax error, as any parser will.
func measure(text []byte) (depth, values int) {
	d := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(text, []byte("\ufeff"))), Lenient...)
	for {
		_, length := d.StackIndex(d.StackDepth())
		token, err := d.ReadToken()
		switch {
		case err != nil:
			return depth, values
		case token.Kind() == ']':
			values += int(length)
		case token.Kind() == '}':
			values += int(length) / 2 // the names count in an object's length
		}
		depth = max(depth, d.StackDepth())
	}
}
