package identity

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/efgit/efgit/internal/tool/jsjson"
)

// blanks deletes JavaScript's white space, as far as JSON leaves it unescaped.
// It works on bytes, so that lone surrogates pass through.
var blanks = func() *strings.Replacer {
	const spaces = " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
		"\u2028\u2029\u202f\u205f\u3000\ufeff"
	var pairs []string
	for _, r := range spaces {
		pairs = append(pairs, string(r), "")
	}
	return strings.NewReplacer(pairs...)
}()

// canonical returns the text that every hash is taken over.
func canonical(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return blanks.Replace(string(jsjson.Append(nil, asPairs(v))))
}

// asPairs turns every object in v into a list of [key, value], sorted by key.
func asPairs(v any) any {
	var list []any
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			list = append(list, asPairs(item))
		}
		return list
	case *jsjson.Object:
		pairs := map[string]any{}
		for key, item := range v.All() {
			pairs[key] = []any{key, asPairs(item)}
		}
		return sortedByKey(pairs)
	}
	return v
}

// sortedSet returns the distinct items in the order of their canonical text.
func sortedSet(items []any) []any {
	distinct := map[string]any{}
	for _, item := range slices.Backward(items) {
		distinct[canonical(item)] = item
	}
	return sortedByKey(distinct)
}

// sortedByKey orders by UTF-16 code unit, as JavaScript does.
func sortedByKey(items map[string]any) []any {
	units := make(map[string][]uint16, len(items))
	for key := range items {
		units[key] = jsjson.UTF16(key)
	}
	byUnits := func(a, b string) int { return slices.Compare(units[a], units[b]) }
	sorted := make([]any, 0, len(items))
	for _, key := range slices.SortedFunc(maps.Keys(items), byUnits) {
		sorted = append(sorted, items[key])
	}
	return sorted
}

func simpleHash(v any) string {
	var h uint32
	for _, unit := range jsjson.UTF16(canonical(v)) {
		h = 31*h + uint32(unit)
	}
	return "h" + strconv.FormatUint(uint64(h), 36)
}
