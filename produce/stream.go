package produce

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A stream is the logs that a database keeps of one stream. It makes a seed, and is the witness of published ones.
type stream struct {
	db              *Database
	indexer, digest string
	options         Options // of which the limits and the progress count
	cut             *int64  // of the plan, or nil

	origin  seed.Origin           // of the seed, if the plan offers one
	written atomic.Pointer[trail] // nil until the seed has been made
}

// A coverage is what a database records of a stream as a whole.
type coverage struct {
	source                  []byte
	config                  string // a hash
	startBlock, lastToBlock int64
}

// coverage returns nil if the database does not store the stream.
func (s *stream) coverage(ctx context.Context) (*coverage, error) {
	const query = `SELECT source, config, startBlock, lastToBlock FROM _stream_coverage WHERE indexer = ? AND stream = ?`
	rows, err := s.db.allIfThere(ctx, query, s.indexer, s.digest)
	if len(rows) == 0 {
		return nil, err
	}
	row := rows[0]
	return &coverage{row[0].Bytes, string(row[1].Bytes), row[2].Int, row[3].Int}, nil
}

func (s *stream) unstored(why string, args ...any) *format.Refusal {
	return format.Refuse(NoStoredStream, "stream %s can give no seed: %s", s.digest, fmt.Sprintf(why, args...)).
		Suggest("Publish without --seed, or let an indexer that stores its stream reach the cut.").
		With("stream", s.digest)
}

// checkTable refuses a table of logs that lacks a column.
func (s *stream) checkTable(ctx context.Context) error {
	_, err := s.db.all(ctx, `SELECT seq, `+eventColumns+` FROM _emissions LIMIT 0`)
	if sqlconn.Missing(err) {
		return s.unstored("its logs cannot be read (%v)", errors.Unwrap(err))
	}
	return err
}

// The columns of an emission, as a scan has them.
const (
	seqColumn = iota
	removedColumn
	blockNumberColumn
	blockHashColumn
	logIndexColumn
	transactionHashColumn
	transactionIndexColumn
	blockTimestampColumn
	addressColumn
	dataColumn
	firstTopicColumn
)

const (
	logColumns   = `removed, blockNumber, blockHash, logIndex`
	eventColumns = logColumns + `, transactionHash, transactionIndex, blockTimestamp, address, data, topic0, topic1, topic2, topic3`
	ofStream     = ` FROM _emissions WHERE indexer = ?2 AND stream = ?3`
)

// eachEvent visits the events that a seed of these blocks would hold. An event lasts until the next.
func (s *stream) eachEvent(ctx context.Context, blocks index.Coverage, visit func(*seed.Event) error) error {
	dropped, lastSeq, err := s.pairRetractions(ctx, blocks)
	if err != nil {
		return err
	}
	const query = `SELECT seq, ` + eventColumns + ofStream + ` AND seq > ?1 AND seq <= ?4 ORDER BY seq`
	forwards := s.db.scanAbove(math.MinInt64, "the stored stream", query, s.indexer, s.digest, lastSeq)
	forwards.meter = meter{progress: s.options.Progress, step: "reading the logs", to: lastSeq}
	var event seed.Event
	return s.db.each(ctx, forwards, func(row []sqlconn.Value) error {
		seq := row[seqColumn].Int
		if !covers(blocks, row) || dropped[seq] {
			return nil
		}
		if !readEvent(&event, row) {
			return s.unstored("its row with seq %d has a value of the wrong type", seq)
		}
		return visit(&event)
	})
}

// pairRetractions returns the seq of each retraction, and of the application that it takes back.
// It goes backwards, which meets the retraction first, so that only retractions are remembered.
func (s *stream) pairRetractions(
	ctx context.Context,
	blocks index.Coverage,
) (dropped map[int64]bool, lastSeq int64, err error) {
	type log struct {
		blockHash string
		index     int64
	}
	const query = `SELECT -seq, ` + logColumns + ofStream + ` AND seq < -?1 ORDER BY seq DESC`
	backwards := s.db.scanAbove(-math.MaxInt64, "the stored stream", query, s.indexer, s.digest)
	backwards.meter = meter{progress: s.options.Progress, step: "pairing retractions"}
	dropped, retractions := map[int64]bool{}, map[log]int64{}
	err = s.db.each(ctx, backwards, func(row []sqlconn.Value) error {
		seq, removed := -row[seqColumn].Int, row[removedColumn].Int == 1
		lastSeq = max(lastSeq, seq)
		if !covers(blocks, row) || !removed && len(retractions) == 0 {
			return nil
		}
		key := log{string(row[blockHashColumn].Bytes), row[logIndexColumn].Int}
		if removed {
			retractions[key] = seq
		} else if retraction, ok := retractions[key]; ok {
			dropped[seq], dropped[retraction] = true, true
			delete(retractions, key)
		}
		return nil
	})
	return dropped, lastSeq, err
}

// covers is not left to SQL, where one statement could pass over any number of rows.
func covers(blocks index.Coverage, row []sqlconn.Value) bool {
	block := row[blockNumberColumn]
	return block.Class != sqlconn.Integer || blocks.FromBlock <= block.Int && block.Int <= blocks.ToBlock
}

// readEvent reports whether each column holds what it should.
func readEvent(e *seed.Event, row []sqlconn.Value) bool {
	ok := true
	text := func(column int) string {
		ok = ok && isText(row[column])
		return string(row[column].Bytes)
	}
	number := func(column int) int64 {
		ok = ok && isNumber(row[column])
		return row[column].Int
	}
	*e = seed.Event{
		BlockNumber:      number(blockNumberColumn),
		BlockHash:        text(blockHashColumn),
		LogIndex:         number(logIndexColumn),
		TransactionHash:  text(transactionHashColumn),
		TransactionIndex: number(transactionIndexColumn),
		Address:          text(addressColumn),
		Topics:           e.Topics[:0],
		Data:             text(dataColumn),
		Removed:          row[removedColumn].Int == 1,
	}
	for column := firstTopicColumn; column < len(row) && row[column].Class != sqlconn.Null; column++ {
		e.Topics = append(e.Topics, text(column))
	}
	if row[blockTimestampColumn].Class != sqlconn.Null {
		e.BlockTimestamp = new(number(blockTimestampColumn))
	}
	return ok
}
