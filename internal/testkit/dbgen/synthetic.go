package dbgen

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/testrepos"
)

const tokenEntities = `[{"name":"token","id":"id","fields":` +
	`{"owner":"text","transfers":"integer","price":{"storage":"blob","type":"u256"},"uri":"text"}}]`

const (
	firstBlock     = 102
	secondsABlock  = 2
	blocksAnHour   = 3600 / secondsABlock
	versionsABlock = 50
)

// A Synthetic database is a token collection. The same fields and calls always give the same rows.
type Synthetic struct {
	Path   string
	Rows   int    // how many tokens there are
	Events int    // how many logs Create stores
	Salt   string // another salt gives another bundle, and so another generation with the same rows
}

// An Hour is what happens in one hour. The zero value is an idle one.
type Hour struct {
	Rows   int // how many different rows change; at most all of them
	Events int // how many logs are added
}

// A collection is an open synthetic database.
type collection struct {
	*testrepos.Fold
	processor testrepos.Processor
	dice      *rand.Rand
	owners    int
}

func (s Synthetic) open() (*collection, error) {
	p, err := newProcessor(s.Path, tokenEntities, s.Salt)
	if err != nil {
		return nil, err
	}
	fold, err := testrepos.OpenFold(s.Path, p)
	if err != nil {
		return nil, err
	}
	dice := rand.New(rand.NewPCG(1, uint64(fold.Tip())))
	return &collection{fold, p, dice, max(1, s.Rows/10)}, nil
}

// Create mints every token and makes twice as many transfers, 50 to a block. So there are three versions to a live row.
func (s Synthetic) Create() error {
	c, err := s.open()
	if err != nil {
		return err
	}
	// Making an index of finished rows is several times faster than keeping it up to date.
	for _, index := range []string{"open", "history", "lower", "upper"} {
		c.Exec(`DROP INDEX "_<ns>_token_` + index + `"`)
	}
	c.Exec(`DROP INDEX _emissions_canonical; DROP INDEX _emissions_by_address_topic`)
	blocks := make([]int64, max(1, (3*s.Rows+versionsABlock-1)/versionsABlock))
	for i := range blocks {
		blocks[i] = firstBlock + 2*int64(i)
		c.Block(blockAt(blocks[i]))
	}
	c.insertVersions(s.Rows, blocks)
	c.emit(s.Events, blocks)
	if err := c.reach(blocks[len(blocks)-1] + Finality); err != nil {
		return err
	}
	indexed, err := s.open()
	if err != nil {
		return err
	}
	return indexed.Close()
}

func (c *collection) insertVersions(rows int, blocks []int64) {
	tokens, closedAt := make([]int, 3*rows), make([]any, 3*rows)
	newest := make([]int, rows) // each token's newest version so far
	for version := range tokens {
		token := version
		if version >= rows {
			token = c.dice.IntN(rows)
			closedAt[newest[token]] = blocks[version/versionsABlock]
		}
		tokens[version], newest[token] = token, version
	}
	for version, token := range tokens {
		row := append(c.row(token, version/rows), blocks[version/versionsABlock], closedAt[version])
		c.Exec(`INSERT INTO "<ns>_token" VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)`, row...)
	}
}

// Advance folds one more hour, all of whose changes are final at its end, and returns the time of the new tip.
func (s Synthetic) Advance(hour Hour) (time.Time, error) {
	c, err := s.open()
	if err != nil {
		return time.Time{}, err
	}
	tip, changed := c.Tip(), c.dice.Perm(s.Rows)[:min(hour.Rows, s.Rows)]
	busy := (max(len(changed), hour.Events) + versionsABlock - 1) / versionsABlock
	blocks := make([]int64, min(busy, blocksAnHour-Finality))
	for i := range blocks {
		blocks[i] = tip + 1 + int64(i*(blocksAnHour-Finality)/len(blocks))
		c.Block(blockAt(blocks[i]))
		for _, token := range changed[i*len(changed)/len(blocks) : (i+1)*len(changed)/len(blocks)] {
			c.Put(c.processor.Entities[0], c.row(token, 3)...)
		}
	}
	c.emit(hour.Events, blocks)
	tip += blocksAnHour
	return time.Unix(blockAt(tip).Timestamp, 0).UTC(), c.reach(tip)
}

func blockAt(number int64) format.Block {
	return format.Block{Number: number, Hash: blockHash(number), Timestamp: 1_700_000_000 + secondsABlock*number}
}

// anOwner returns the 40 hex digits of one of the owners.
func (c *collection) anOwner() string {
	digits := rand.NewPCG(2, c.dice.Uint64N(uint64(c.owners)))
	return fmt.Sprintf("%016x%016x%08x", digits.Uint64(), digits.Uint64(), uint32(digits.Uint64()))
}

func (c *collection) row(token, transfers int) []any {
	id := strconv.Itoa(token)
	price := binary.BigEndian.AppendUint64(make([]byte, 24, 32), c.dice.Uint64())
	return []any{id, "0x" + c.anOwner(), transfers, price, "ipfs://collection/" + id + ".json"}
}

// emit spreads that many transfers evenly over the blocks.
func (c *collection) emit(events int, blocks []int64) {
	const padding = "0x000000000000000000000000"
	for i, number := range blocks {
		block, first := blockAt(number), i*events/len(blocks)
		for n := first; n < (i+1)*events/len(blocks); n++ {
			word := c.dice.Uint64
			hash := fmt.Sprintf("0x%016x%016x%016x%016x", word(), word(), word(), word())
			c.Emit(seed.Event{
				BlockNumber:     number,
				BlockHash:       block.Hash,
				BlockTimestamp:  &block.Timestamp,
				LogIndex:        int64(n - first),
				TransactionHash: hash,
				Address:         contract,
				Topics: []string{
					c.processor.Source.Events[0].Topic0,
					padding + c.anOwner(),
					padding + c.anOwner(),
				},
				Data: fmt.Sprintf("0x%064x", n),
			})
		}
	}
}

// reach records that the state and the stream are complete through tip, and commits.
func (c *collection) reach(tip int64) error {
	c.Advance(tip, tip)
	c.Cover(tip)
	return c.Close()
}
