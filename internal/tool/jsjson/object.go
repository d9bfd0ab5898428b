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
	members []member       // as they were added
	places  map[string]int // nil while there are few enough to search; a map would be most of a small object's size
}

type member struct {
	key   string
	value any
}

const fewMembers = 12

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
	return len(o.members)
}

// Lookup returns a member, and whether it is present.
func (o *Object) Lookup(key string) (any, bool) {
	if o == nil {
		return nil, false
	}
	at := o.find(key)
	if at < 0 {
		return nil, false
	}
	return o.members[at].value, true
}

// find returns a member's place, or -1.
func (o *Object) find(key string) int {
	if o.places == nil {
		return slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
	}
	if at, ok := o.places[key]; ok {
		return at
	}
	return -1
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
	if at := o.find(key); at >= 0 {
		o.members[at].value = value
		return
	}
	o.members = append(o.members, member{key, value})
	if len(o.members) <= fewMembers {
		return
	}
	if o.places == nil {
		o.places = map[string]int{}
	}
	for at := len(o.places); at < len(o.members); at++ {
		o.places[o.members[at].key] = at
	}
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
		members := slices.Clone(o.members)
		slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(rank(a.key), rank(b.key)) })
		for _, m := range members {
			if !yield(m.key, m.value) {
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
