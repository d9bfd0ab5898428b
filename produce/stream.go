package produce

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// A storedStream is the logs that a database keeps of one stream.
type storedStream struct {
	db              *Database
	indexer, digest string
	progress        Progress // or nil
}

// A coverage is what a database records of a stream as a whole.
type coverage struct {
	source                  []byte
	config                  string // a hash
	startBlock, lastToBlock int64
}

// coverageOf returns nil if the database does not store the stream.
func (db *Database) coverageOf(ctx context.Context, indexer, stream string) (*coverage, error) {
	const query = `SELECT source, config, startBlock, lastToBlock FROM _stream_coverage WHERE indexer = ? AND stream = ?`
	rows, err := db.all(ctx, query, indexer, stream)
	if err != nil && !sqlconn.Missing(err) {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, nil //nolint:nilnil // a stream need not be stored
	}
	row := rows[0]
	return &coverage{row[0].Bytes, string(row[1].Bytes), row[2].Int, row[3].Int}, nil
}

func (s storedStream) unstored(why string, args ...any) *format.Refusal {
	return format.Refuse(NoStoredStream, "stream %s can give no seed: %s", s.digest, fmt.Sprintf(why, args...)).
		Suggest("Publish without --seed, or let an indexer that stores its stream reach the cut.").
		With("stream", s.digest)
}

// checkTable refuses a table of logs that lacks a column.
func (s storedStream) checkTable(ctx context.Context) error {
	_, err := s.db.all(ctx, selectEvents+` FROM _emissions LIMIT 0`)
	if sqlconn.Missing(err) {
		return s.unstored("its logs cannot be read (%v)", errors.Unwrap(err))
	}
	return err
}

// The columns of an emission, as selectLogs and selectEvents have them.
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
	selectLogs   = `SELECT seq, removed, blockNumber, blockHash, logIndex`
	selectEvents = selectLogs + `, transactionHash, transactionIndex, blockTimestamp, address, data` +
		`, topic0, topic1, topic2, topic3`
	ofStream = ` FROM _emissions WHERE indexer = ? AND stream = ?`
)

// eachEvent visits the events that a seed of these blocks would hold. An event lasts until the next.
func (s storedStream) eachEvent(ctx context.Context, blocks index.Coverage, visit func(*seed.Event) error) error {
	var pairs retractedPairs
	if err := pairs.find(ctx, s, blocks); err != nil {
		return err
	}
	forwards := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		const query = selectEvents + ofStream + ` AND seq > ? AND seq <= ? ORDER BY seq` + pageLimit
		return s.db.some(ctx, page, query, s.indexer, s.digest, keyAfter(last, math.MinInt64), pairs.lastSeq)
	}
	meter := meter{report: s.progress, step: "reading the logs", to: pairs.lastSeq}
	defer meter.finish()
	var event seed.Event
	return scanAll(ctx, s.db.ascending(forwards, "the stored stream", seqColumn), func(row []sqlconn.Value) error {
		seq := row[seqColumn].Int
		meter.at(seq)
		if !covers(blocks, row) || pairs.dropped[seq] {
			return nil
		}
		if !readEvent(&event, row) {
			return s.unstored("its row with seq %d has a value of the wrong type", seq)
		}
		return visit(&event)
	})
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
