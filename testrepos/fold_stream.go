package testrepos

import "github.com/efgit/efgit/format/seed"

// Emit appends an application of a log to the stored stream, or with Removed a retraction.
func (f *Fold) Emit(e seed.Event) {
	const retract = `UPDATE _emissions SET alive = 0 WHERE indexer = ? AND stream = ? AND blockHash = ? AND logIndex = ?`
	const insert = `INSERT INTO _emissions VALUES (?1, ?2,
		(SELECT coalesce(max(seq), 0) + 1 FROM _emissions WHERE indexer = ?1 AND stream = ?2),
		?3, NOT ?3, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	if e.Removed {
		f.Exec(retract, f.p.Indexer, f.Stream, e.BlockHash, e.LogIndex)
	}
	var topics [4]any
	for i, topic := range e.Topics {
		topics[i] = topic
	}
	f.Exec(insert, f.p.Indexer, f.Stream, e.Removed,
		e.BlockNumber, e.BlockHash, e.LogIndex, e.TransactionHash, e.TransactionIndex, e.BlockTimestamp,
		e.Address, topics[0], topics[1], topics[2], topics[3], e.Data)
}

// Covered returns the block through which the stream is stored; 0 if it is not.
func (f *Fold) Covered() (tip int64) {
	const query = `SELECT lastToBlock FROM _stream_coverage WHERE indexer = ? AND stream = ?`
	f.Lookup(query, []any{f.p.Indexer, f.Stream}, &tip)
	return tip
}

// Cover records that the stream is stored through tip.
func (f *Fold) Cover(tip int64) {
	f.Exec(`INSERT OR REPLACE INTO _stream_coverage VALUES (?, ?, ?, ?, ?, ?6, ?6, ?6)`,
		f.p.Indexer, f.Stream, f.sourceHashes(), f.p.Config.Hash(), f.p.Source.FromBlock, tip)
}
