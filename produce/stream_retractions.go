package produce

import (
	"context"
	"math"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// retractedPairs are what a first pass over a stream finds.
type retractedPairs struct {
	dropped map[int64]bool // the seq of each retraction, and of the application that it takes back
	lastSeq int64
}

// find goes backwards, which meets the retraction first, so that only retractions are remembered.
func (p *retractedPairs) find(ctx context.Context, s storedStream, blocks index.Coverage) error {
	type log struct {
		blockHash string
		index     int64
	}
	backwards := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		const query = selectLogs + ofStream + ` AND seq < ? ORDER BY seq DESC` + pageLimit
		return s.db.some(ctx, page, query, s.indexer, s.digest, keyAfter(last, math.MaxInt64))
	}
	p.dropped = map[int64]bool{}
	retractions := map[log]int64{}
	meter := meter{report: s.progress, step: "pairing retractions"}
	defer meter.finish()
	return scanAll(ctx, s.db.descending(backwards, "the stored stream", seqColumn), func(row []sqlconn.Value) error {
		seq, removed := row[seqColumn].Int, row[removedColumn].Int == 1
		p.lastSeq = max(p.lastSeq, seq)
		meter.from = p.lastSeq
		meter.at(seq)
		if !covers(blocks, row) || !removed && len(retractions) == 0 {
			return nil
		}
		key := log{string(row[blockHashColumn].Bytes), row[logIndexColumn].Int}
		if removed {
			retractions[key] = seq
		} else if retraction, ok := retractions[key]; ok {
			p.dropped[seq], p.dropped[retraction] = true, true
			delete(retractions, key)
		}
		return nil
	})
}
