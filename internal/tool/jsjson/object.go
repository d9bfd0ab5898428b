// Package jsjson reads and writes JSON as JavaScript's JSON.parse and
// JSON.stringify do, which etherfold's hashes depend on and encoding/json does
// not: member order, lone surrogates, raw U+2028, and the form of numbers.
//
// A value is nil, a bool, a float64, a string, a []any or an *Object. A string
// is WTF-8: UTF-8 in which a lone surrogate takes its own three bytes.
package jsjson

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
)

// MaxSafeInteger is the largest integer that a JavaScript number holds exactly.
const MaxSafeInteger = 1<<53 - 1

// An Object keeps its members in JavaScript's order. The zero value is empty,
// and a nil *Object reads as empty.
type Object struct {
	keys   []string // as they were added
	values map[string]any
}

// NewObject returns an object of alternating keys and values.
func NewObject(pairs ...any) *Object {
	o := new(Object)
	for pair := range slices.Chunk(pairs, 2) {
		o.Set(pair[0].(string), pair[1])
	}
	return o
}

// Len returns the number of members.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.keys)
}

// Lookup returns a member, and whether it is present.
func (o *Object) Lookup(key string) (any, bool) {
	if o == nil {
		return nil, false
	}
	v, ok := o.values[key]
	return v, ok
}

// Get returns a member, or nil if it is absent.
func (o *Object) Get(key string) any {
	v, _ := o.Lookup(key)
	return v
}

// Object returns a member that is an object, and otherwise nil.
func (o *Object) Object(key string) *Object {
	v, _ := o.Get(key).(*Object)
	return v
}

// Text returns a member that is a string, and otherwise "".
func (o *Object) Text(key string) string {
	v, _ := o.Get(key).(string)
	return v
}

// Set replaces a member in its place, or adds it last.
func (o *Object) Set(key string, value any) {
	if o.values == nil {
		o.values = map[string]any{}
	}
	if _, present := o.values[key]; !present {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

// Filter returns a copy with the members that keep accepts.
func (o *Object) Filter(keep func(key string) bool) *Object {
	kept := new(Object)
	for key, v := range o.All() {
		if keep(key) {
			kept.Set(key, v)
		}
	}
	return kept
}

// Only returns a copy with those of the named members that o has.
func (o *Object) Only(keys ...string) *Object {
	return o.Filter(func(key string) bool { return slices.Contains(keys, key) })
}

// All yields the members as JavaScript enumerates them: keys that are array
// indexes first, ascending, and then the others as they were added.
func (o *Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		if o == nil {
			return
		}
		byRank := func(a, b string) int { return cmp.Compare(rank(a), rank(b)) }
		for _, key := range slices.SortedStableFunc(slices.Values(o.keys), byRank) {
			if !yield(key, o.values[key]) {
				return
			}
		}
	}
}

// rank is the array index that key spells, or one above the highest there is.
func rank(key string) uint64 {
	if key == "" || key[0] > '9' || len(key) > 10 || (key[0] == '0' && len(key) > 1) {
		return math.MaxUint32
	}
	n, err := strconv.ParseUint(key, 10, 32)
	if err != nil {
		return math.MaxUint32
	}
	return n
}

// Integer returns v if it is a whole number that JavaScript holds exactly.
func Integer(v any) (int64, bool) {
	f, ok := v.(float64)
	if !ok || f != math.Trunc(f) || math.Abs(f) > MaxSafeInteger {
		return 0, false
	}
	return int64(f), true
}
