package identity

import (
	"cmp"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"golang.org/x/crypto/sha3"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// An Event is one signature of one contract, and the blocks in which it is indexed.
type Event struct {
	Address    string `json:"address,omitempty"`
	Signature  string `json:"signature"`
	Topic0     string `json:"topic0,omitempty"` // empty if the event is anonymous
	FirstBlock int64  `json:"firstBlock"`
	LastBlock  *int64 `json:"lastBlock,omitempty"` // nil if the range is open
}

const open = math.MaxInt64

type span struct{ first, last int64 }

// A group is the items of one ABI that share a signature.
type group struct {
	signature string
	first     *jsjson.Object
	spans     []span
}

func groupEvents(abi []any, startBlock int64) ([]*group, error) {
	var groups []*group
	bySignature := map[string]*group{}
	for _, v := range abi {
		item, _ := v.(*jsjson.Object)
		if text(item, "type") != "event" {
			continue
		}
		signature := string(appendTypes([]byte(text(item, "name")), parameters(item, "inputs")))
		s, err := spanOf(item, "event "+signature, startBlock)
		if err != nil {
			return nil, err
		}
		g := bySignature[signature]
		if g == nil {
			g = &group{signature: signature, first: item}
			bySignature[signature] = g
			groups = append(groups, g)
		}
		g.spans = append(g.spans, s)
	}
	return groups, nil
}

func spanOf(item *jsjson.Object, name string, startBlock int64) (s span, err error) {
	s.first, err = bound(item, "firstBlock", startBlock, name)
	if err != nil {
		return s, err
	}
	s.last, err = bound(item, "lastBlock", open, name)
	if err != nil {
		return s, err
	}
	if s.last < s.first {
		return s, format.Refuse(InvertedRange,
			"%s has the lastBlock %d, below its firstBlock %d", name, s.last, s.first).
			Suggest("An event with no firstBlock starts at its contract's startBlock.")
	}
	return s, nil
}

func (g *group) merged() (span, error) {
	slices.SortFunc(g.spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	all := g.spans[0]
	if slices.ContainsFunc(g.spans, func(s span) bool { return s.last == open }) {
		return span{all.first, open}, nil
	}
	for _, s := range g.spans[1:] {
		if s.first > all.last+1 {
			return all, format.Refuse(RangeGap,
				"event %s has a range that ends at block %d and the next starts at %d", g.signature, all.last, s.first).
				Suggest("Make the ranges of one signature touch or overlap.")
		}
		all.last = max(all.last, s.last)
	}
	return all, nil
}

func (g *group) identify(address string) (Event, SourceHash, error) {
	blocks, err := g.merged()
	if err != nil {
		return Event{}, SourceHash{}, err
	}
	event := Event{Address: address, Signature: g.signature, FirstBlock: blocks.first}
	anonymous := g.first.Get("anonymous") == true
	members := jsjson.NewObject("signature", g.signature, "firstBlock", blocks.first,
		"shape", jsjson.NewObject("anonymous", anonymous, "inputs", shapes(parameters(g.first, "inputs"))))
	if address != "" {
		members.Set("address", address)
	}
	if !anonymous {
		event.Topic0 = "0x" + hex.EncodeToString(keccak([]byte(g.signature)))
		members.Set("topic0", event.Topic0)
	}
	if blocks.last != open {
		event.LastBlock = &blocks.last
		members.Set("lastBlock", blocks.last)
	}
	return event, SourceHash{
		StartBlock: blocks.first,
		Hash:       simpleHash(pick(members, "address", "signature", "shape", "firstBlock", "lastBlock")),
		StreamHash: simpleHash(pick(members, "address", "topic0", "firstBlock", "lastBlock")),
	}, nil
}

func parameters(owner *jsjson.Object, key string) []*jsjson.Object {
	list, _ := owner.Get(key).([]any)
	objects := make([]*jsjson.Object, len(list))
	for i, item := range list {
		objects[i], _ = item.(*jsjson.Object)
	}
	return objects
}

// appendTypes appends a signature's list of types, with each tuple spelled out.
func appendTypes(dst []byte, inputs []*jsjson.Object) []byte {
	dst = append(dst, '(')
	for i, input := range inputs {
		if i > 0 {
			dst = append(dst, ',')
		}
		rest, isTuple := strings.CutPrefix(text(input, "type"), "tuple")
		if isTuple {
			dst = appendTypes(dst, parameters(input, "components"))
		}
		dst = append(dst, rest...)
	}
	return append(dst, ')')
}

// shapes keeps of each parameter what decides how a log decodes.
func shapes(inputs []*jsjson.Object) []any {
	list := make([]any, len(inputs))
	for i, input := range inputs {
		indexed := input.Get("indexed") == true
		shape := jsjson.NewObject("name", text(input, "name"), "type", text(input, "type"), "indexed", indexed)
		if input.Get("components") != nil {
			shape.Set("components", shapes(parameters(input, "components")))
		}
		list[i] = shape
	}
	return list
}

func keccak(data []byte) []byte {
	h := sha3.NewLegacyKeccak256()
	h.Write(data)
	return h.Sum(nil)
}
