package seed

import (
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A Head is what a seed says of itself. Its numbers are JavaScript's, because a tab does not ask for whole ones.
type Head struct {
	FromBlock, ToBlock, ChainHead float64
	Source                        []identity.SourceHash
	Stream, ConfigHash            string // computed from its source and config
	Finality                      float64
	Events                        int64

	root  *jsjson.Object
	lists int // members named eventStream, of which the last counts
}

// keptMembers are those of the root that a tab reads.
var keptMembers = []string{
	"format",
	"producer",
	"chain",
	"chainHeadAtCapture",
	"streamConfig",
	"streamDigest",
	"coverage",
	"context",
	eventStream,
}

// ReadHead reads a whole document, which is not compressed, and keeps all but its events: members
// may come in any order, so the events can be judged only in a second pass, by [Head.Check].
// It refuses what a tab could not parse as [Unreadable], and labels that the content contradicts as [Incoherent].
func ReadHead(r io.Reader, limits format.Limits) (*Head, error) {
	h := &Head{root: jsjson.NewObject()}
	size := int64(0)
	err := scan(r, limits, func(key string, isEvent bool, text json.RawMessage) error {
		if isEvent {
			h.Events++
		} else if key == eventStream {
			h.lists, h.Events = h.lists+1, 0
		}
		if !slices.Contains(keptMembers, key) {
			return nil
		}
		size += int64(len(text))
		if err := format.CheckKept(size, "the members beside the seed's events", limits); err != nil {
			return err
		}
		h.root.Set(key, jsjson.ParseValid(text))
		return nil
	})
	if err == nil {
		err = h.interpret(limits)
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (h *Head) interpret(limits format.Limits) error {
	if h.root.Get("format") != 1.0 {
		return unreadable(`its "format" is not the number 1`)
	}
	for _, key := range []string{"producer", "streamConfig", "streamDigest", "coverage", "context"} {
		if !truthy(h.root.Get(key)) {
			return unreadable("it has no %q", key)
		}
	}
	chainHead, hasHead := h.root.Get("chainHeadAtCapture").(float64)
	fromBlock, hasStart := h.root.Object("coverage").Get("fromBlock").(float64)
	toBlock, hasEnd := h.root.Object("coverage").Get("toBlock").(float64)
	_, hasEvents := h.root.Get(eventStream).([]any)
	if !hasHead || !hasStart || !hasEnd || !hasEvents {
		return unreadable("it needs numbers for chainHeadAtCapture and its coverage, and a list for eventStream")
	}
	h.ChainHead, h.FromBlock, h.ToBlock = chainHead, fromBlock, toBlock
	if err := h.identify(limits); err != nil {
		return unreadable("%v", err)
	}
	return h.checkLabels()
}

// identify works out the stream from the seed's own source and config.
func (h *Head) identify(limits format.Limits) (err error) {
	h.Finality = identity.DefaultFinality
	if finality, stated := h.root.Object("streamConfig").Get("finality").(float64); stated {
		h.Finality = finality
	}
	h.Source, err = identity.ParseHashes(jsjson.Append(nil, h.root.Object("context").Get("source")), limits)
	if err != nil {
		return err
	}
	h.Stream, h.ConfigHash, err = identity.AsWritten(h.Source, jsjson.Append(nil, h.root.Get("streamConfig")), limits)
	return err
}

func (h *Head) checkLabels() error {
	if label := h.root.Get("streamDigest"); label != h.Stream {
		const problem = "it is labelled as stream %.80s, and its own source and config give %s"
		return format.Refuse(Incoherent, problem, jsjson.Append(nil, label), h.Stream)
	}
	if label := h.root.Object("context").Get("config"); label != h.ConfigHash {
		const problem = "its context has the config hash %.80s, and its own config gives %s"
		return format.Refuse(Incoherent, problem, jsjson.Append(nil, label), h.ConfigHash)
	}
	return nil
}

// FirstEventBlock returns the lowest start block of the source's events, or the highest number if it has none.
// It stands for the stream's start: a seed has no contracts, and an event starts with its contract unless it has a range.
func (h *Head) FirstEventBlock() int64 {
	first := int64(math.MaxInt64)
	for i := 1; i < len(h.Source); i++ { // the first hash is of the whole source, and always has block 0
		first = min(first, h.Source[i].StartBlock)
	}
	return first
}

// OtherChain returns the JSON of the chain that the seed states, if that is not the source's.
func (h *Head) OtherChain(source *identity.Source) (string, bool) {
	chain := h.root.Object("chain")
	genesis := chain.Get("genesisHash")
	differs := chain.Get("chainId") != source.ChainID ||
		truthy(genesis) && source.GenesisHash != "" && genesis != source.GenesisHash
	return string(jsjson.Append(nil, h.root.Get("chain"))), differs && truthy(h.root.Get("chain"))
}

// Each reads the same document again, and gives visit each event's JSON and block number. It does not judge them.
func (h *Head) Each(r io.Reader, limits format.Limits, visit func(event json.RawMessage, block float64) error) error {
	return h.each(r, limits, func(event json.RawMessage) error {
		block, _ := jsjson.Pick(event, "blockNumber").Get("blockNumber").(float64)
		return visit(event, block)
	})
}

// Check reads the same document again, and refuses as [Incoherent] events that a tab would not install.
func (h *Head) Check(r io.Reader, limits format.Limits) error {
	c := newCoherence(h.FromBlock, h.ToBlock)
	defer c.Close()
	err := h.each(r, limits, func(event json.RawMessage) error {
		members := jsjson.Pick(event, "blockNumber", "logIndex", "blockHash", "removed")
		block, hasBlock := members.Get("blockNumber").(float64)
		logIndex, hasIndex := members.Get("logIndex").(float64)
		hash, hasHash := members.Get("blockHash").(string)
		if !hasBlock || !hasIndex || !hasHash {
			return format.Refuse(Incoherent,
				"event %d is not an object with a blockNumber, a logIndex and a blockHash", c.events+1)
		}
		return c.add(block, logIndex, hash, truthy(members.Get("removed")))
	})
	if err != nil {
		return err
	}
	return c.Finish()
}

func (h *Head) each(r io.Reader, limits format.Limits, visit func(event json.RawMessage) error) error {
	lists := 0
	return scan(r, limits, func(key string, isEvent bool, text json.RawMessage) error {
		if key == eventStream {
			lists++
		}
		if !isEvent || lists != h.lists {
			return nil
		}
		return visit(text)
	})
}

func truthy(v any) bool {
	return v != nil && v != false && v != 0.0 && v != ""
}

func unreadable(problem string, args ...any) error {
	return format.Refuse(Unreadable, "it is not a seed: "+problem, args...)
}
