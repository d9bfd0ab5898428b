package etherfold

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

// Every chain's first hour begins after firstBlock, at 2026-09-01T00:00:00Z, and has a block every two seconds.
const (
	firstBlock   = 1_000_000
	blocksAnHour = 1800
	firstTime    = 1_788_220_800
)

// A Chain is what the nodes know. In each busy block, every contract emits its event once.
type Chain struct {
	Hours int             `json:"hours"`
	Busy  []int64         `json:"busy"`
	Nodes map[string]Node `json:"nodes"` // by name, with "" for the default. Any other name is a sound node
}

// A Node is what goes wrong in a build that uses it. The zero value is a sound node.
type Node struct {
	Omits   []int64 // it leaves out the first log of each of these busy blocks
	StallAt int64   // the fold gets no further than this block, and build exits 0
}

func loadChain(path string) (c Chain, err error) {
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

func (c *Chain) head() int64 { return firstBlock + int64(c.Hours)*blocksAnHour }

// Play adds hours whose blocks 300, 900 and 1500 are busy. The first busy block is therefore 1000300.
func (c *Chain) Play(hours int) {
	for range hours {
		c.Busy = append(c.Busy, c.head()+300, c.head()+900, c.head()+1500)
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

// logs returns a source's logs in a range of blocks, as a node gives them.
func (c *Chain) logs(node Node, source *identity.Source, from, to int64) (logs []seed.Event) {
	for _, block := range c.Busy {
		for i, event := range source.Events {
			omitted := i == 0 && slices.Contains(node.Omits, block)
			if from <= block && block <= to && !omitted {
				logs = append(logs, logOf(block, int64(i), event))
			}
		}
	}
	return logs
}

// logOf makes up a log, which pays an amount to one of seven accounts.
func logOf(block, index int64, event identity.Event) seed.Event {
	sum := sha256.Sum256(fmt.Append(nil, block, event.Address))
	return seed.Event{
		BlockNumber:      block,
		BlockHash:        fmt.Sprintf("0x%x", sha256.Sum256(fmt.Append(nil, block))),
		BlockTimestamp:   new(firstTime + 2*(block-firstBlock)),
		LogIndex:         index,
		TransactionHash:  fmt.Sprintf("0x%x", sum),
		TransactionIndex: index,
		Address:          event.Address,
		Topics:           []string{event.Topic0, fmt.Sprintf("0x%064x", 1+sum[0]%7)},
		Data:             fmt.Sprintf("0x%064x", 1+int(sum[1])),
	}
}

// Source returns a source of n contracts, from 1. Each number is another stream, with more logs.
func Source(n int) []byte {
	const contract = `{"address":"0x%040x","startBlock":%d,"abi":[{"type":"event","name":"Paid","inputs":[` +
		`{"name":"account","type":"address","indexed":true},{"name":"amount","type":"uint256","indexed":false}]}]}`
	contracts := make([]string, n)
	for i := range contracts {
		contracts[i] = fmt.Sprintf(contract, 0x1001+i, firstBlock)
	}
	return fmt.Appendf(nil, `{"chainId":"31337","contracts":[%s]}`+"\n", strings.Join(contracts, ","))
}

// Bundle returns a processor bundle. Each number gives other rows.
func Bundle(n int) []byte {
	const entities = `[{name:"account",id:"id",fields:{logs:"integer",total:"integer"}}]`
	return fmt.Appendf(nil, "var v=%d,p={entities:%s,v},f=()=>p;export{f as createProcessor};\n", n, entities)
}

var accountEntity = snapshot.Declaration{Name: "account", ID: []string{"id"}, Fields: []snapshot.Field{
	{Name: "logs", Storage: snapshot.Integer},
	{Name: "total", Storage: snapshot.Integer},
}}

// An account is the fields of one row, whose id is a log's second topic.
type account struct{ Logs, Total int64 }

// after is the handler of every bundle. A lost log changes a row for good.
func (a account) after(data string, bundle []byte) account {
	sum := sha256.Sum256(bundle)
	amount, _ := strconv.ParseInt(data, 0, 64)
	return account{a.Logs + 1, a.Total + amount*int64(binary.BigEndian.Uint16(sum[:]))}
}
