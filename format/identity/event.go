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

// addEvents adds one event for each signature in an ABI. The first item with that signature gives its shape.
func (s *Source) addEvents(abi []*jsjson.Object, address string, startBlock int64) error {
	var firsts []*jsjson.Object
	spans := map[string][]span{}
	for _, item := range abi {
		if item.Text("type") != "event" {
			continue
		}
		signature := signatureOf(item)
		blocks, err := spanOf(item, "event "+signature, startBlock)
		if err != nil {
			return err
		}
		if spans[signature] == nil {
			firsts = append(firsts, item)
		}
		spans[signature] = append(spans[signature], blocks)
	}
	for _, item := range firsts {
		if err := s.addEvent(item, address, spans[signatureOf(item)]); err != nil {
			return err
		}
	}
	return nil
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

func merged(spans []span, signature string) (span, error) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	all := spans[0]
	if slices.ContainsFunc(spans, func(s span) bool { return s.last == open }) {
		return span{all.first, open}, nil
	}
	for _, s := range spans[1:] {
		if s.first > all.last+1 {
			return all, format.Refuse(RangeGap,
				"event %s has a range that ends at block %d and the next starts at %d", signature, all.last, s.first).
				Suggest("Make the ranges of one signature touch or overlap.")
		}
		all.last = max(all.last, s.last)
	}
	return all, nil
}

func (s *Source) addEvent(item *jsjson.Object, address string, spans []span) error {
	signature, anonymous := signatureOf(item), item.Get("anonymous") == true
	blocks, err := merged(spans, signature)
	if err != nil {
		return err
	}
	event := Event{Address: address, Signature: signature, FirstBlock: blocks.first}
	shape := jsjson.NewObject("anonymous", anonymous, "inputs", shapes(objects(item, "inputs")))
	members := jsjson.NewObject("signature", signature, "firstBlock", blocks.first, "shape", shape)
	if address != "" {
		members.Set("address", address)
	}
	if !anonymous {
		event.Topic0 = "0x" + keccak(signature)
		members.Set("topic0", event.Topic0)
	}
	if blocks.last != open {
		event.LastBlock = &blocks.last
		members.Set("lastBlock", blocks.last)
	}
	s.Events = append(s.Events, event)
	s.Hashes = append(s.Hashes, SourceHash{
		StartBlock: blocks.first,
		Hash:       simpleHash(members.Only("address", "signature", "shape", "firstBlock", "lastBlock")),
		StreamHash: simpleHash(members.Only("address", "topic0", "firstBlock", "lastBlock")),
	})
	return nil
}

// objects returns the items of a member that is a list. One that is not an object is nil, and so reads as empty.
func objects(owner *jsjson.Object, key string) []*jsjson.Object {
	list, _ := owner.Get(key).([]any)
	items := make([]*jsjson.Object, len(list))
	for i, item := range list {
		items[i], _ = item.(*jsjson.Object)
	}
	return items
}

func signatureOf(item *jsjson.Object) string {
	return item.Text("name") + types(objects(item, "inputs"))
}

// types returns a signature's list of types, with each tuple spelled out.
func types(inputs []*jsjson.Object) string {
	list := make([]string, len(inputs))
	for i, input := range inputs {
		list[i] = input.Text("type")
		if dimensions, isTuple := strings.CutPrefix(list[i], "tuple"); isTuple {
			list[i] = types(objects(input, "components")) + dimensions
		}
	}
	return "(" + strings.Join(list, ",") + ")"
}

// shapes keeps of each parameter what decides how a log decodes.
func shapes(inputs []*jsjson.Object) []any {
	list := make([]any, len(inputs))
	for i, input := range inputs {
		indexed := input.Get("indexed") == true
		shape := jsjson.NewObject("name", input.Text("name"), "type", input.Text("type"), "indexed", indexed)
		if input.Get("components") != nil {
			shape.Set("components", shapes(objects(input, "components")))
		}
		list[i] = shape
	}
	return list
}

// keccak returns the hex digits of a text's Keccak-256.
func keccak(text string) string {
	h := sha3.NewLegacyKeccak256()
	h.Write([]byte(text))
	return hex.EncodeToString(h.Sum(nil))
}
