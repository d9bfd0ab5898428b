// Package dbgen writes databases shaped as etherfold's, for tests and benchmarks: a [Synthetic] one of any size,
// and a real game's ([ReplayGame]). Each has finality 12, the [Source] below, and its bundle beside it as <path>.js.
//
// Package testrepos/mkdb keeps finished ones, so that a large database is made only once.
package dbgen

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/testrepos"
)

// Revision is part of the name of a kept database. Raise it with any change to what this package writes.
const Revision = 1

// Finality is that of every database here.
const Finality = 12

const contract = "0x65995eC84Ee0dBE4112490617352190Ad1F79dDe"

// Source is the source of every database here. It is the one called "base" in the vectors of a seed's admission.
const Source = `{"chainId": "8453", "contracts": [{"address": "` + contract + `", "abi": [
	{"type": "event", "name": "Transfer", "anonymous": false, "inputs": [
		{"indexed": true, "name": "from", "type": "address"},
		{"indexed": true, "name": "to", "type": "address"},
		{"indexed": false, "name": "value", "type": "uint256"}]}], "startBlock": 100}]}`

// newProcessor returns a processor of these entities, and writes its bundle beside the database.
func newProcessor(path, entities, salt string) (testrepos.Processor, error) {
	declarations, err := snapshot.ParseEntities([]byte(entities))
	if err != nil {
		return testrepos.Processor{}, err
	}
	source, err := identity.ParseSource([]byte(Source))
	if err != nil {
		return testrepos.Processor{}, err
	}
	const code = "var t=e=>e,s=%q,n=t(%s),c=()=>({entities:n,s});export{c as createProcessor};\n"
	p := testrepos.Processor{
		Indexer:  "default",
		Bundle:   fmt.Appendf(nil, code, salt, entities),
		Entities: declarations,
		Source:   source,
		Config:   identity.Config{}.WithFinality(Finality),
	}
	return p, os.WriteFile(path+".js", p.Bundle, 0o644)
}

func blockHash(number int64) string {
	return fmt.Sprintf("0x%x", sha256.Sum256(fmt.Append(nil, number)))
}

// Copy copies the folder of a kept database into a temporary one, and returns the path of the copy, which may be changed.
func Copy(tb testing.TB, path string) string {
	tb.Helper()
	dir := tb.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Dir(path))); err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(dir, filepath.Base(path))
}
