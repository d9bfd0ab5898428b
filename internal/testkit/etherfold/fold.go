package etherfold

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/testrepos"
)

type coverage struct{ start, latest, lastTo int64 }

func (r *run) coverage() (c coverage, stored bool, err error) {
	const query = `SELECT startBlock, latestBlock, lastToBlock FROM _stream_coverage WHERE indexer = ? AND stream = ?`
	stored, err = r.one(query, []any{r.Indexer, r.self.stream}, &c.start, &c.latest, &c.lastTo)
	return c, stored, err
}

// storedLogs returns the logs of the stream that stand, in a range of blocks.
func (r *run) storedLogs(from, to int64) ([]seed.Event, error) {
	const query = `SELECT blockNumber, blockHash, blockTimestamp, coalesce(topic1, topic0), data FROM _emissions
		WHERE indexer = ? AND stream = ? AND alive = 1 AND blockNumber BETWEEN ? AND ? ORDER BY seq`
	var logs []seed.Event
	var log seed.Event
	var topic string
	dest := []any{&log.BlockNumber, &log.BlockHash, &log.BlockTimestamp, &topic, &log.Data}
	err := r.each(query, []any{r.Indexer, r.self.stream, from, to}, dest, func() {
		log.Topics = []string{topic}
		logs = append(logs, log)
	})
	return logs, err
}

// fetch extends the stored stream to the node's tip, and commits after each hour's worth of blocks.
func (r *run) fetch(s slots) error {
	var id, head quantity
	if err := errors.Join(r.node.call(&id, "eth_chainId"), r.node.call(&head, "eth_blockNumber")); err != nil {
		return err
	}
	if strconv.Itoa(int(id)) != r.Source.ChainID {
		return fmt.Errorf("the node is on chain %d, and the source on %s", id, r.Source.ChainID)
	}
	covered, stored, err := r.coverage()
	if err != nil {
		return err
	}
	finality, from := r.Config.Finality(), r.Source.FromBlock
	if stored {
		from = max(0, min(covered.lastTo+1, covered.latest-finality))
	} else {
		covered.start = from
	}
	// Only a block that could still be reorganised is known to be stored already.
	recent, err := r.storedLogs(covered.lastTo-finality, covered.lastTo)
	if err != nil {
		return err
	}
	fmt.Fprintf(r.out, "fetching from block %d to %d\n", from, head)
	for ; from <= int64(head); from += BlocksAnHour {
		to := min(from+BlocksAnHour-1, int64(head))
		var logs []seed.Event
		if err := r.node.call(&logs, "eth_getLogs", filterOf(r.Source, from, to)); err != nil {
			return err
		}
		err := r.write(s, func(f *testrepos.Fold) {
			for _, log := range wanted(r.Source, logs) {
				if !slices.ContainsFunc(recent, func(old seed.Event) bool { return old.BlockHash == log.BlockHash }) {
					f.Emit(log)
				}
			}
			f.Cover(max(to, covered.lastTo))
			const batch = `UPDATE _stream_coverage SET startBlock = ?, latestBlock = ?, lastFromBlock = ?
				WHERE indexer = ? AND stream = ?`
			f.Exec(batch, covered.start, int64(head), from, r.Indexer, r.self.stream)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tipOf returns how far a generation is folded; 0 if not at all.
func (r *run) tipOf(g generation) (tip int64, err error) {
	_, err = r.one(`SELECT value ->> 'lastToBlock' FROM "_`+g.digest()+`_cursor"`, nil, &tip)
	return tip, err
}

// fold runs the handler over the stored logs, and promotes a successor that has caught up.
func (r *run) fold(s slots) error {
	var faults Node
	covered, stored, coverageErr := r.coverage()
	from, tipErr := r.tipOf(r.self)
	incumbent, incumbentErr := r.tipOf(s.canonical)
	if err := errors.Join(coverageErr, tipErr, incumbentErr, r.node.call(&faults, "standIn_faults")); err != nil {
		return err
	}
	if !stored || covered.start > r.Source.FromBlock {
		fmt.Fprintln(r.out, "the fold stalled: does-not-reach-back")
		return nil
	}
	to := max(from, min(covered.lastTo, cmp.Or(faults.StallAt, covered.lastTo)))
	logs, err := r.storedLogs(from+1, to)
	if err != nil {
		return err
	}
	if s.successor == r.self && to >= incumbent {
		s = slots{canonical: r.self, predecessor: s.canonical}
	}
	err = r.write(s, func(f *testrepos.Fold) {
		r.handle(f, logs)
		f.Advance(to, covered.latest)
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(r.out, "folded %s from block %d to %d\n", r.self.digest(), max(from+1, r.Source.FromBlock), to)
	if to < covered.lastTo {
		fmt.Fprintf(r.out, "the fold stalled after block %d\n", to)
	}
	return nil
}

func (r *run) handle(f *testrepos.Fold, logs []seed.Event) {
	for i, log := range logs {
		if i == 0 || log.BlockNumber != logs[i-1].BlockNumber {
			f.Block(format.Block{Number: log.BlockNumber, Hash: log.BlockHash, Timestamp: *log.BlockTimestamp})
		}
		var account Account
		f.Get(accountEntity, []any{accountOf(log)}, &account.Logs, &account.Total)
		account = account.after(log, r.Bundle)
		f.Put(accountEntity, accountOf(log), account.Logs, account.Total)
	}
}
