package produce

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/sqlconn"
)

// A stream is the stored logs that a seed is made from.
type stream struct {
	db *Database
	seed.Origin
}

// openStream completes an origin from the stream's coverage, or says why it can give no seed.
func (db *Database) openStream(ctx context.Context, origin seed.Origin) (*stream, error) {
	s := &stream{db, origin}
	rows, err := db.all(
		ctx,
		`SELECT source, startBlock, lastToBlock FROM _stream_coverage WHERE indexer = ? AND stream = ?`,
		s.Indexer,
		s.Stream,
	)
	switch {
	case err != nil && !sqlconn.Missing(err):
		return nil, err
	case len(rows) == 0:
		return nil, s.unstored("the database does not store it")
	case rows[0][2].Int < s.ToBlock:
		return nil, s.unstored("it is stored through block %d, below the cut, %d", rows[0][2].Int, s.ToBlock).
			With("storedTo", rows[0][2].Int).
			With("cut", s.ToBlock)
	}
	s.Source, s.FromBlock = rows[0][0].Bytes, rows[0][1].Int
	if err := s.checkIdentity(); err != nil {
		return nil, err
	}
	if _, err = db.all(ctx, selectEvents+` FROM _emissions LIMIT 0`); sqlconn.Missing(err) {
		return nil, s.unstored("its logs cannot be read (%v)", errors.Unwrap(err))
	}
	return s, err
}

func (s *stream) unstored(why string, args ...any) *format.Refusal {
	return format.Refuse(NoStoredStream, "stream %s can give no seed: "+why, append([]any{s.Stream}, args...)...).
		Suggest("Publish without --seed, or let an indexer that stores its stream reach the cut.").
		With("stream", s.Stream)
}

func (s *stream) checkIdentity() error {
	const fix = "Publish without --seed, or run a current etherfold on the database once: each batch records the source again."
	hashes, err := identity.ParseHashes(s.Source, format.Limits{})
	if err != nil || slices.ContainsFunc(hashes, func(h identity.SourceHash) bool { return h.StreamHash == "" }) {
		return format.Refuse(NoStreamIdentity, "stream %s is stored without the streamHash of each part of its source, which a tab needs to admit a seed", s.Stream).
			Suggest(fix).
			With("stream", s.Stream)
	}
	if digest := identity.Stream(hashes, s.Config); digest != s.Stream {
		return format.Refuse(NoStreamIdentity, "the source stored with stream %s is that of stream %s", s.Stream, digest).
			Suggest(fix).
			With("stream", s.Stream).
			With("storedStream", digest)
	}
	return nil
}

// writeCoherent writes the seed, unless a tab would refuse it, and returns the number of its events.
func (s *stream) writeCoherent(ctx context.Context, out io.Writer, progress Progress) (int64, error) {
	coherence := seed.NewCoherence(s.FromBlock, s.ToBlock)
	defer coherence.Close()
	events, err := s.write(ctx, out, progress, coherence.Add)
	if err == nil {
		err = coherence.Finish()
	}
	// A stream that was dropped meanwhile reads as a short one.
	if _, gone := s.db.openStream(ctx, s.Origin); gone != nil {
		return 0, gone
	}
	if refusal, ok := errors.AsType[*format.Refusal](err); ok && refusal.Reason == seed.Incoherent {
		refusal.Problem = "a tab would refuse the seed of stream " + s.Stream + ": " + refusal.Problem
		return 0, refusal.Suggest("The stored stream is damaged. Publish without --seed, or index it again.")
	}
	return events, err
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
	selectEvents = selectLogs + `, transactionHash, transactionIndex, blockTimestamp, address, data, topic0, topic1, topic2, topic3`
	ofStream     = ` FROM _emissions WHERE indexer = ? AND stream = ?`
)

func (s *stream) write(
	ctx context.Context,
	out io.Writer,
	progress Progress,
	check func(*seed.Event) error,
) (int64, error) {
	w, err := seed.NewWriter(out, s.Origin)
	if err != nil {
		return 0, err
	}
	dropped, lastSeq, err := s.retractedPairs(ctx, progress)
	if err != nil {
		return 0, err
	}
	forwards := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		return s.db.some(ctx, page, selectEvents+ofStream+` AND seq > ? AND seq <= ? ORDER BY seq`+pageLimit,
			s.Indexer, s.Stream, keyAfter(last, math.MinInt64), lastSeq)
	}
	meter := meter{report: progress, step: "writing the seed", to: lastSeq}
	defer meter.finish()
	var event seed.Event
	err = scanAll(ctx, forwards, func(row []sqlconn.Value) error {
		meter.at(row[seqColumn].Int)
		if !s.covers(row) || dropped[row[seqColumn].Int] {
			return nil
		}
		if !readEvent(&event, row) {
			return s.unstored("its row with seq %d has a value of the wrong type", row[seqColumn].Int)
		}
		if err := check(&event); err != nil {
			return err
		}
		return w.Add(&event)
	})
	if err != nil {
		return 0, err
	}
	return w.Finish()
}

// covers is not left to SQL, where one statement could pass over any number of rows.
func (s *stream) covers(row []sqlconn.Value) bool {
	block := row[blockNumberColumn]
	return block.Class != sqlconn.Integer || s.FromBlock <= block.Int && block.Int <= s.ToBlock
}

// retractedPairs returns the seq of each retraction and of the application that it takes back,
// and the last seq. Going backwards meets the retraction first, so only retractions are remembered.
func (s *stream) retractedPairs(
	ctx context.Context,
	progress Progress,
) (dropped map[int64]bool, lastSeq int64, err error) {
	type log struct {
		blockHash string
		index     int64
	}
	backwards := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		return s.db.some(
			ctx,
			page,
			selectLogs+ofStream+` AND seq < ? ORDER BY seq DESC`+pageLimit,
			s.Indexer,
			s.Stream,
			keyAfter(last, math.MaxInt64),
		)
	}
	dropped, retractions := map[int64]bool{}, map[log]int64{}
	meter := meter{report: progress, step: "pairing retractions"}
	defer meter.finish()
	err = scanAll(ctx, backwards, func(row []sqlconn.Value) error {
		seq, removed := row[seqColumn].Int, row[removedColumn].Int == 1
		meter.from = max(meter.from, seq)
		meter.at(seq)
		if !s.covers(row) || !removed && len(retractions) == 0 {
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
	return dropped, meter.from, err
}

// readEvent reports whether each column holds what it should.
func readEvent(e *seed.Event, row []sqlconn.Value) bool {
	ok := true
	text := func(v sqlconn.Value) string {
		ok = ok && isText(v)
		return string(v.Bytes)
	}
	number := func(v sqlconn.Value) int64 {
		ok = ok && isNumber(v)
		return v.Int
	}
	*e = seed.Event{
		BlockNumber: number(
			row[blockNumberColumn],
		),
		BlockHash:        text(row[blockHashColumn]),
		LogIndex:         number(row[logIndexColumn]),
		TransactionHash:  text(row[transactionHashColumn]),
		TransactionIndex: number(row[transactionIndexColumn]),
		Address: text(
			row[addressColumn],
		),
		Topics:  e.Topics[:0],
		Data:    text(row[dataColumn]),
		Removed: row[removedColumn].Int == 1,
	}
	for _, topic := range row[firstTopicColumn:] {
		if topic.Class == sqlconn.Null {
			break
		}
		e.Topics = append(e.Topics, text(topic))
	}
	if timestamp := row[blockTimestampColumn]; timestamp.Class != sqlconn.Null {
		e.BlockTimestamp = new(number(timestamp))
	}
	return ok
}
