package identity

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// DefaultFinality is the finality of a config that states none.
const DefaultFinality = 17

// A Config is a resolved stream config. The zero value is {"finality":17}.
type Config struct {
	resolved *jsjson.Object
	stated   bool
}

// ParseConfig reads and resolves a stream config such as {"finality":12}.
func ParseConfig(data []byte) (Config, error) {
	v, err := jsjson.Parse(data, format.Limits{}.OrDefault().Depth)
	if err != nil {
		return Config{}, fmt.Errorf("the stream config is not JSON: %w", err)
	}
	given, ok := v.(*jsjson.Object)
	if !ok {
		return Config{}, errors.New(`the stream config is not an object such as {"finality":12}`)
	}
	finality, stated := given.Lookup("finality")
	if _, ok := blockNumber(finality); stated && !ok {
		written := jsjson.Append(nil, finality)
		return Config{}, fmt.Errorf("the stream config's finality is %s, not a whole number of blocks", written)
	}
	resolved, err := resolve(given)
	return Config{resolved, stated}, err
}

// WithFinality returns c with another finality.
func (c Config) WithFinality(blocks int64) Config {
	resolved := withFinality(c.resolved)
	resolved.Set("finality", float64(blocks))
	return Config{resolved, true}
}

// Finality returns how many blocks below the tip may still be reorganised.
func (c Config) Finality() int64 {
	blocks, _ := jsjson.Integer(c.object().Get("finality"))
	return blocks
}

// StatesFinality reports whether the finality was given, and is not just the default.
func (c Config) StatesFinality() bool { return c.stated }

// Hash returns the config hash, which a cursor and a seed carry as context.config.
func (c Config) Hash() string { return simpleHash(c.object()) }

// String returns the config as JSON, as a seed prints it.
func (c Config) String() string { return string(jsjson.Append(nil, c.object())) }

var defaultConfig = withFinality(nil)

func (c Config) object() *jsjson.Object { return cmp.Or(c.resolved, defaultConfig) }

// withFinality returns a copy of a config that starts with its finality, which is the default if it has none.
func withFinality(config *jsjson.Object) *jsjson.Object {
	out := jsjson.NewObject("finality", float64(DefaultFinality))
	for key, v := range config.All() {
		out.Set(key, v)
	}
	return out
}

func resolve(given *jsjson.Object) (*jsjson.Object, error) {
	config, parse := withFinality(given), given.Object("parse")
	if parse.Get("filters") == nil {
		return config, nil
	}
	rules, err := resolveEach(parse.Get("filters"), "parse.filters", resolveRule)
	parse = parse.Filter(func(key string) bool { return key != "filters" || len(rules) > 0 })
	if len(rules) > 0 {
		parse.Set("filters", rules)
	}
	config.Set("parse", parse)
	return config, err
}

// resolveEach resolves the items of a list whose order and repeats mean nothing.
func resolveEach(v any, name string, resolveItem func(any) (any, error)) ([]any, error) {
	list, ok := v.([]any)
	if !ok {
		return nil, fmt.Errorf("in the stream config, %s is not a list", name)
	}
	resolved := make([]any, len(list))
	for i, item := range list {
		item, err := resolveItem(item)
		if err != nil {
			return nil, err
		}
		resolved[i] = item
	}
	return sortedSet(resolved), nil
}

func resolveRule(v any) (any, error) {
	given, _ := v.(*jsjson.Object)
	rule := given.Only("event")
	if given.Get("contracts") != nil {
		contracts, err := resolveEach(given.Get("contracts"), "a filter's contracts", resolveAddress)
		if err != nil {
			return nil, err
		}
		rule.Set("contracts", contracts)
	}
	match, err := resolveEach(given.Get("match"), "a filter's match", resolveSlots)
	rule.Set("match", match)
	return rule, err
}

func resolveSlots(v any) (any, error) {
	given, ok := v.([]any)
	if !ok {
		return nil, errors.New("in the stream config, an entry of a filter's match is not a list")
	}
	for len(given) > 0 && given[len(given)-1] == nil {
		given = given[:len(given)-1]
	}
	slots := make([]any, len(given))
	for i, slot := range given {
		if alternatives, ok := slot.([]any); ok {
			slot = sortedSet(alternatives)
		}
		slots[i] = slot
	}
	return slots, nil
}

var addressPattern = regexp.MustCompile(`^0x[0-9a-fA-F]{40}$`)

func resolveAddress(v any) (any, error) {
	address, _ := v.(string)
	if !addressPattern.MatchString(address) {
		written := jsjson.Append(nil, v)
		return nil, fmt.Errorf("in the stream config, the filter's contract %s is not an address", written)
	}
	return withChecksum(address), nil
}

// withChecksum returns an address in the mixed case of EIP-55.
func withChecksum(address string) string {
	digits := []byte(strings.ToLower(address[2:]))
	mask := keccak(string(digits))
	for i, digit := range digits {
		if digit >= 'a' && mask[i] >= '8' {
			digits[i] -= 'a' - 'A'
		}
	}
	return "0x" + string(digits)
}
