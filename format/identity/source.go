package identity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// The reasons for which a source is refused.
const (
	// InvalidSource means that the source is not a JSON file or a deployments folder that etherfold would take.
	InvalidSource = "invalid-source"
	// InvalidBlockNumber means that a block number in the source is not a whole number of zero or more.
	InvalidBlockNumber = "invalid-block-number"
	// InvertedRange means that an event's range of blocks in the source ends before it starts.
	InvertedRange = "inverted-range"
	// RangeGap means that an event's ranges of blocks in the source leave a gap.
	RangeGap = "range-gap"
)

// A Source is the chain and the contracts that an app indexes.
type Source struct {
	ChainID     string       `json:"-"`
	GenesisHash string       `json:"-"`                 // or empty
	Events      []Event      `json:"events"`            // in the source's order
	Skeleton    string       `json:"skeletonCanonical"` // the text behind the first of the Hashes: the source without its ABIs
	Hashes      []SourceHash `json:"sourceHashes"`      // the skeleton's, and then one for each event
	FromBlock   int64        `json:"defaultFromBlock"`  // where indexing starts: the lowest startBlock
	// Warnings are likely mistakes. They are part of the hashes all the same, as in etherfold.
	Warnings []format.Warning `json:"-"`
}

// A SourceHash stands for the skeleton of a source, or for one of its events.
type SourceHash struct {
	StartBlock int64  `json:"startBlock"`
	Hash       string `json:"hash"`                 // how logs decode
	StreamHash string `json:"streamHash,omitempty"` // which logs are fetched; older databases lack it
	LegacyHash string `json:"legacyHash,omitempty"` // the whole source; on the skeleton only
}

// ParseHashes reads the source hashes that a database, a cursor or a seed holds.
// A member that is absent or of another type is zero.
func ParseHashes(data []byte, limits format.Limits) ([]SourceHash, error) {
	v, err := jsjson.Parse(data, limits.OrDefault().Depth)
	if err != nil {
		return nil, fmt.Errorf("the source hashes are not JSON: %w", err)
	}
	list, ok := v.([]any)
	if !ok || slices.Contains(list, nil) {
		return nil, errors.New("the source hashes are not a list of objects")
	}
	hashes := make([]SourceHash, len(list))
	for i, item := range list {
		entry, _ := item.(*jsjson.Object)
		start, _ := jsjson.Integer(entry.Get("startBlock"))
		hashes[i] = SourceHash{start, entry.Text("hash"), entry.Text("streamHash"), entry.Text("legacyHash")}
	}
	return hashes, nil
}

// ParseSource reads {chainId, genesisHash?, contracts}. What is not a valid source gives a [format.Refusal].
func ParseSource(data []byte) (*Source, error) {
	v, err := jsjson.Parse(data, format.Limits{}.OrDefault().Depth)
	if err != nil {
		return nil, invalid("it is not JSON (%v)", err)
	}
	root, _ := v.(*jsjson.Object)
	s := &Source{ChainID: root.Text("chainId"), GenesisHash: root.Text("genesisHash"), Events: []Event{}}
	if s.ChainID == "" {
		return nil, invalid(`it has no "chainId" that is a string`)
	}
	s.warnOfChain(root)
	skeleton := root.Only("chainId", "genesisHash")
	switch contracts := root.Get("contracts").(type) {
	case *jsjson.Object:
		skeleton.Set("contracts", contracts.Only("startBlock"))
		s.FromBlock, err = s.addContract(contracts, "")
	case []any:
		var outlines []any
		outlines, err = s.addContracts(objects(root, "contracts"))
		skeleton.Set("contracts", outlines)
	default:
		err = invalid(`its "contracts" is neither a list nor an object`)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.Hashes, func(a, b SourceHash) int {
		return cmp.Or(cmp.Compare(a.StartBlock, b.StartBlock), cmp.Compare(a.Hash, b.Hash))
	})
	s.Skeleton = canonical(skeleton)
	hash := simpleHash(skeleton)
	s.Hashes = slices.Insert(s.Hashes, 0, SourceHash{0, hash, hash, simpleHash(root)})
	return s, nil
}

// addContracts returns what the skeleton keeps of each contract.
func (s *Source) addContracts(contracts []*jsjson.Object) ([]any, error) {
	outlines := make([]any, len(contracts))
	for i, contract := range contracts {
		address := contract.Text("address")
		if address == "" {
			return nil, invalid(`contracts[%d] has no "address"`, i)
		}
		s.warnOfAddress(address)
		start, err := s.addContract(contract, address)
		if err != nil {
			return nil, err
		}
		if i == 0 || start < s.FromBlock {
			s.FromBlock = start
		}
		outlines[i] = contract.Only("address", "startBlock")
	}
	return outlines, nil
}

func (s *Source) addContract(contract *jsjson.Object, address string) (startBlock int64, err error) {
	name := "contract " + cmp.Or(address, "with no address")
	s.warnOfContract(contract, name)
	if _, ok := contract.Get("abi").([]any); !ok {
		return 0, invalid(`%s has no "abi" list`, name)
	}
	startBlock, err = bound(contract, "startBlock", 0, name)
	if err != nil {
		return 0, err
	}
	return startBlock, s.addEvents(objects(contract, "abi"), address, startBlock)
}

func invalid(why string, args ...any) error {
	return format.Refuse(InvalidSource, "the source is not valid: "+why, args...).
		Suggest(`Give the app's source as JSON: {"chainId": "1", "contracts": [{"address": …, "abi": […], "startBlock": …}]}.`)
}

func blockNumber(v any) (int64, bool) {
	n, ok := jsjson.Integer(v)
	return n, ok && n >= 0
}

// bound reads a block number that may be absent.
func bound(o *jsjson.Object, key string, absent int64, owner string) (int64, error) {
	v, given := o.Lookup(key)
	if !given {
		return absent, nil
	}
	n, ok := blockNumber(v)
	if !ok {
		return 0, format.Refuse(InvalidBlockNumber,
			"the %s of %s is %s, which is not a block number", key, owner, jsjson.Append(nil, v)).
			Suggest("Give a whole number from 0 up, without quotes.")
	}
	return n, nil
}
