package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
)

// CursorKey is the name under which an indexer stores its cursor.
const CursorKey = "lastSync"

// A Head is a snapshot's first line.
type Head struct {
	Processor string
	SavedAt   string
	TakenAt   format.Block // the last block
	Floor     int64        // the number of the first block
	Cursor    string       // the text of a [Cursor]
}

// A Cursor is an indexer's position in the chain. It keeps the text of the parts
// that are only copied, because decoding loses member order and lone surrogates.
type Cursor struct {
	Context       json.RawMessage
	Config        string // the stream config's hash, from Context
	LastFromBlock int64
	LatestBlock   int64
	LastToBlock   int64 // the state is complete through this height
	Unconfirmed   []UnconfirmedBlock
}

// An UnconfirmedBlock is a block with logs that was applied while it could still be reorganised.
type UnconfirmedBlock struct {
	Number int64
	Text   json.RawMessage
}

// ParseCursor reads a stored cursor, or that of a [Head].
func ParseCursor(text string) (Cursor, error) {
	var stored struct {
		Context                                 json.RawMessage
		LastFromBlock, LatestBlock, LastToBlock *int64
		UnconfirmedBlocks                       []json.RawMessage
	}
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return Cursor{}, fmt.Errorf("the cursor is malformed: %w", err)
	}
	var context *struct{ Config string }
	if json.Unmarshal(stored.Context, &context) != nil || context == nil {
		return Cursor{}, errors.New("the cursor has no context")
	}
	if stored.LastFromBlock == nil || stored.LatestBlock == nil || stored.LastToBlock == nil {
		return Cursor{}, errors.New("the cursor lacks lastFromBlock, latestBlock or lastToBlock")
	}
	c := Cursor{
		Context:       stored.Context,
		Config:        context.Config,
		LastFromBlock: *stored.LastFromBlock,
		LatestBlock:   *stored.LatestBlock,
		LastToBlock:   *stored.LastToBlock,
	}
	for _, text := range stored.UnconfirmedBlocks {
		var block struct{ Number *int64 }
		if json.Unmarshal(text, &block) != nil || block.Number == nil {
			return Cursor{}, errors.New("the cursor has an unconfirmed block with no number")
		}
		c.Unconfirmed = append(c.Unconfirmed, UnconfirmedBlock{*block.Number, text})
	}
	return c, nil
}

// At returns the cursor of a snapshot with this cut.
func (c Cursor) At(cut int64) Cursor {
	isLater := func(b UnconfirmedBlock) bool { return b.Number > cut }
	c.LastToBlock = cut
	c.Unconfirmed = slices.DeleteFunc(slices.Clone(c.Unconfirmed), isLater)
	return c
}

// ResumeFrom returns the block from which a consumer fetches logs. It may have been
// applied already, and is then among the unconfirmed blocks.
func (c Cursor) ResumeFrom(finality, startBlock int64) int64 {
	if c.LatestBlock == 0 {
		return startBlock
	}
	return max(0, min(c.LastToBlock+1, c.LatestBlock-finality))
}

func (c Cursor) String() string {
	text := fmt.Appendf(nil, `{"context":%s,"lastFromBlock":%d,"latestBlock":%d,"lastToBlock":%d,"unconfirmedBlocks":[`,
		c.Context, c.LastFromBlock, c.LatestBlock, c.LastToBlock)
	for i, block := range c.Unconfirmed {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, block.Text...)
	}
	return string(text) + "]}"
}
