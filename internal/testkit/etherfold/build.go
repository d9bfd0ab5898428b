package etherfold

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/testrepos"
)

// A run is one "etherfold build", which is one transaction.
type run struct {
	*testrepos.Fold
	p     testrepos.Processor
	self  []any // the indexer, the stream and the processor, which SQL has as ?1, ?2 and ?3
	chain Chain
	node  Node
	out   io.Writer
}

func build(args []string, getenv func(string) string, out io.Writer) error {
	flags := flag.NewFlagSet("etherfold build", flag.ContinueOnError)
	bundleFile, sourceFile := flags.String("p", "", ""), flags.String("d", "", "")
	store, db := flags.String("store", "", ""), flags.String("db", getenv("DB"), "")
	node := flags.String("n", getenv("ETH_NODE_URI"), "")
	indexer := flags.String("indexer", cmp.Or(getenv("INDEXER_NAME"), "default"), "")
	override := flags.Bool("override", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	path, isURL := strings.CutPrefix(*db, "file:")
	if flags.NArg() > 0 || *store != "sqlite" || !isURL {
		return errors.New("it needs --store sqlite and --db file:PATH, and takes no arguments")
	}
	if *sourceFile == "" && getenv("INDEXING_SOURCE") == "" {
		return errors.New("no contracts to index: give -d or INDEXING_SOURCE")
	}
	source, sourceErr := identity.ParseSource([]byte(getenv("INDEXING_SOURCE")))
	if *sourceFile != "" {
		source, sourceErr = readSource(*sourceFile)
	}
	chainFile, nodeName, _ := strings.Cut(*node, "?")
	chain, chainErr := loadChain(chainFile)
	finality, finalityErr := strconv.ParseInt(cmp.Or(getenv("STREAM_FINALITY"), "17"), 10, 64)
	bundle, bundleErr := os.ReadFile(*bundleFile)
	if err := errors.Join(sourceErr, chainErr, finalityErr, bundleErr); err != nil {
		return err
	}
	p := testrepos.Processor{
		Indexer:  *indexer,
		Bundle:   bundle,
		Entities: []snapshot.Declaration{accountEntity},
		Source:   source,
		Config:   identity.Config{}.WithFinality(finality),
	}
	f, err := testrepos.OpenTables(path, p)
	if err != nil {
		return err
	}
	r := run{f, p, []any{p.Indexer, f.Stream, f.Processor}, chain, chain.Nodes[nodeName], out}
	if refusal := r.register(*override); refusal != nil {
		return errors.Join(refusal, f.Close())
	}
	if r.fetch() {
		r.fold()
	}
	r.takeSlot()
	return f.Close()
}

const ofStream = ` WHERE indexer = ?1 AND stream = ?2`

// fetch extends the stored stream to the chain's head. It reports whether the stream has the source's first block.
func (r run) fetch() bool {
	var start, latest, covered int64
	finality, from := r.p.Config.Finality(), r.p.Source.FromBlock
	const coverage = `SELECT startBlock, latestBlock, lastToBlock FROM _stream_coverage` + ofStream
	if r.Lookup(coverage, r.self, &start, &latest, &covered) {
		from = min(covered+1, latest-finality)
	}
	if start > r.p.Source.FromBlock {
		fmt.Fprintln(r.out, "the fold stalled: does-not-reach-back")
		return false
	}
	fmt.Fprintf(r.out, "fetching from block %d to %d\n", from, r.chain.head())
	for _, log := range r.chain.logs(r.node, r.p.Source, from, r.chain.head()) {
		// Only a block that could still be reorganised is known to be stored already.
		if log.BlockNumber < covered-finality || log.BlockNumber > covered {
			r.Emit(log)
		}
	}
	r.Cover(max(r.chain.head(), covered))
	return true
}

// fold runs the handler over the stored logs.
func (r run) fold() {
	tip, covered := r.Tip(), r.Covered()
	to := max(tip, min(covered, cmp.Or(r.node.StallAt, covered)))
	const next = `SELECT seq, blockNumber, blockHash, blockTimestamp, topic1, data FROM _emissions` + ofStream + `
		AND alive AND blockNumber > ?3 AND blockNumber <= ?4 AND seq > ?5 ORDER BY seq`
	var block, previous format.Block
	var id, data string
	var seq int64
	dest := []any{&seq, &block.Number, &block.Hash, &block.Timestamp, &id, &data}
	for r.Lookup(next, []any{r.p.Indexer, r.Stream, tip, to, seq}, dest...) {
		if block != previous {
			r.Block(block)
			previous = block
		}
		var a account
		r.Get(accountEntity, []any{id}, &a.Logs, &a.Total)
		a = a.after(data, r.p.Bundle)
		r.Put(accountEntity, id, a.Logs, a.Total)
	}
	r.Advance(to, r.chain.head())
	fmt.Fprintf(r.out, "folded %s from block %d to %d\n", r.Generation, max(tip+1, r.p.Source.FromBlock), to)
	if to < covered {
		fmt.Fprintf(r.out, "the fold stalled after block %d\n", to)
	}
}
