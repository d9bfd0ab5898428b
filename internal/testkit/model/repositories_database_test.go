package model_test

import (
	"fmt"
	"path/filepath"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/model"
	"github.com/efgit/efgit/testrepos"
)

const (
	address = "0x5fbdb2315678afecb367f032d93f642f64180aa3"
	source  = `{"chainId": "31337", "contracts": [{"address": "` + address + `", "startBlock": 0,
		"abi": [{"type": "event", "name": "Ticked", "inputs": [{"name": "value", "type": "bytes32"}]}]}]}`
)

var clock = snapshot.Declaration{
	Name: "clock", ID: []string{"name"}, Fields: []snapshot.Field{{Name: "value", Storage: snapshot.Text}},
}

func bundleOf(generation string) []byte {
	const text = `const entities = [{name: "clock", id: "name", fields: {value: "text"}}];
		export const createProcessor = () => ({entities, version: %q});`
	return fmt.Appendf(nil, text, generation)
}

// word returns what a block gives a row or a log. One that is wrong says so, for [flawPattern].
func word(block, flaw int64) string {
	if flaw != 0 {
		return fmt.Sprintf("0xbad%061d", flaw)
	}
	return fmt.Sprintf("0x%064d", block)
}

// database writes the model's database as a real one, in which each busy block has one log and changes one row.
func (h *history) database(db model.Database) string {
	parsed, err := identity.ParseSource([]byte(source))
	h.ok(err)
	finality := map[string]int64{"a": 12, "b": 13}[model.StreamOf(db.Generation)]
	file := filepath.Join(h.TempDir(), "indexer.db")
	f, err := testrepos.OpenFold(file, testrepos.Processor{
		Indexer: "default", Bundle: bundleOf(db.Generation), Entities: []snapshot.Declaration{clock},
		Source: parsed, Config: identity.Config{}.WithFinality(finality),
	})
	h.ok(err)
	h.names[f.Generation], h.names[f.Stream] = db.Generation, model.StreamOf(db.Generation)
	for n := range db.Rows.Cut + 1 {
		if !model.IsBusy(n) {
			continue
		}
		f.Block(format.Block{Number: n, Hash: word(n, 0), Timestamp: n})
		f.Put(clock, "now", word(n, db.Rows.FlawAt(n)))
		f.Emit(seed.Event{
			BlockNumber: n, BlockHash: word(n, 0), BlockTimestamp: &n, TransactionHash: word(n, 0),
			Address: address, Topics: []string{parsed.Events[0].Topic0}, Data: word(n, db.Logs.FlawAt(n)),
		})
	}
	tip := db.Rows.Cut + finality
	f.Advance(tip, tip)
	f.Cover(tip)
	if db.Rows.From > 0 {
		f.Prune(db.Rows.From)
	}
	h.ok(f.Close())
	return file
}

// digestOf returns the real name of a generation or a stream; "" if no database has had it yet.
func (h *history) digestOf(key string) string {
	for digest, name := range h.names {
		if name == key {
			return digest
		}
	}
	return ""
}
