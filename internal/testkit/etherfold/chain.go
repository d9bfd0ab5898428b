package etherfold

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/efgit/efgit/format/seed"
)

// Every chain's first hour begins after FirstBlock, at 2026-09-01T00:00:00Z, and has a block every two seconds.
const (
	FirstBlock   = 1_000_000
	BlocksAnHour = 1800

	firstTime = 1_788_220_800
	chainID   = 31337
)

// A Chain is what the nodes know. In each busy block, every contract emits each of its events once.
type Chain struct {
	Hours int             `json:"hours"`
	Busy  []int64         `json:"busy"`
	Nodes map[string]Node `json:"nodes,omitempty"` // by name, with "" for the default. Any other name is a sound node
}

// A Node is what goes wrong in a build that uses it. The zero value is a sound node.
type Node struct {
	DiesAt  int64   `json:"diesAt,omitempty"`  // it gives no logs above this block, and build tries again without end
	Omits   []int64 `json:"omits,omitempty"`   // it leaves out the first log of each of these busy blocks
	StallAt int64   `json:"stallAt,omitempty"` // the fold gets no further than this block, and build exits 0
}

// LoadChain reads a chain's file.
func LoadChain(path string) (Chain, error) {
	var c Chain
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	return c, json.Unmarshal(text, &c)
}

// Save writes a chain's file.
func (c *Chain) Save(path string) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

// Head returns the tip.
func (c *Chain) Head() int64 { return FirstBlock + int64(c.Hours)*BlocksAnHour }

// Play adds hours whose blocks 300, 900 and 1500 are busy. The first busy block is therefore 1000300.
func (c *Chain) Play(hours int) {
	for range hours {
		c.Busy = append(c.Busy, c.Head()+300, c.Head()+900, c.Head()+1500)
		c.Hours++
	}
}

// Idle adds hours in which nothing happens.
func (c *Chain) Idle(hours int) { c.Hours += hours }

// SetNode replaces the faults of one node.
func (c *Chain) SetNode(name string, node Node) {
	if c.Nodes == nil {
		c.Nodes = map[string]Node{}
	}
	c.Nodes[name] = node
}

// A filter selects logs, as in eth_getLogs.
type filter struct {
	FromBlock quantity   `json:"fromBlock"`
	ToBlock   quantity   `json:"toBlock"`
	Address   []string   `json:"address"`
	Topics    [][]string `json:"topics"`
}

// logs returns what a node answers, in the chain's order.
func (c *Chain) logs(node Node, f filter) []seed.Event {
	var logs []seed.Event
	for _, block := range c.Busy {
		if block < int64(f.FromBlock) || block > int64(f.ToBlock) {
			continue
		}
		var inBlock []seed.Event
		for _, address := range f.Address {
			for _, topic := range f.Topics[0] {
				inBlock = append(inBlock, logOf(block, strings.ToLower(address), topic))
			}
		}
		slices.SortFunc(inBlock, func(a, b seed.Event) int { return cmp.Compare(a.LogIndex, b.LogIndex) })
		if len(inBlock) > 0 && slices.Contains(node.Omits, block) {
			inBlock = inBlock[1:]
		}
		logs = append(logs, inBlock...)
	}
	return logs
}

// logOf makes up a log. Its index does not depend on which other logs are asked for.
func logOf(block int64, address, topic string) seed.Event {
	sum := sha256.Sum256(fmt.Append(nil, block, address, topic))
	timestamp := firstTime + 2*(block-FirstBlock)
	index := int64(binary.BigEndian.Uint32(sum[:]))
	return seed.Event{
		BlockNumber:      block,
		BlockHash:        fmt.Sprintf("0x%x", sha256.Sum256(fmt.Append(nil, block))),
		BlockTimestamp:   &timestamp,
		LogIndex:         index,
		TransactionHash:  fmt.Sprintf("0x%x", sum),
		TransactionIndex: index,
		Address:          address,
		Topics:           []string{topic, fmt.Sprintf("0x%064x", 1+sum[4]%7)},
		Data:             fmt.Sprintf("0x%064x", 1+int(sum[5])),
	}
}
