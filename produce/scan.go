package produce

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// pageLimit ends each statement of a scan. A file usually gives fewer rows.
const pageLimit = ` LIMIT 2000`

// A scan is a long query, run as a series of short statements.
type scan struct {
	of string // for messages
	// keys are the columns by which the rows strictly ascend. A damaged index, which SQLite's check does not
	// read in order, can give them in any. The scan would then skip rows, or go round for ever.
	keys []int
	// next reads the rows that follow last, which is nil at first. An empty page is the end.
	next  func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error
	meter meter // of the first column
}

// scanAbove returns the scan of a query whose first column is a key, and whose first parameter is the key to go on from.
func (db *Database) scanAbove(start int64, of, query string, args ...any) scan {
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		key := start
		if last != nil {
			key = last[0].Int
		}
		return db.conn.Some(ctx, page, query+pageLimit, append([]any{key}, args...)...)
	}
	return scan{of: of, keys: []int{0}, next: next}
}

// each calls visit for each row of a scan.
func (db *Database) each(ctx context.Context, s scan, visit func(row []sqlconn.Value) error) error {
	// With a few pages in hand, the scan goes on while the other core compresses a block.
	const ahead = 3
	r := db.startReader(ctx, s, ahead)
	defer r.close()
	defer s.meter.finish()
	for ; ; r.skip() {
		row, err := r.peek()
		if row == nil {
			return err
		}
		s.meter.at(row[0].Int)
		if err := visit(row); err != nil {
			return err
		}
	}
}

// A reader runs a scan on its own goroutine, some pages ahead.
type reader struct {
	pages chan *sqlconn.Page
	page  *sqlconn.Page
	at    int
	stop  func()
	err   error // may be read once pages is closed
}

func (db *Database) startReader(ctx context.Context, s scan, ahead int) *reader {
	ctx, stop := context.WithCancel(ctx)
	r := &reader{pages: make(chan *sqlconn.Page, ahead-1), page: new(sqlconn.Page), stop: stop}
	go func() {
		defer close(r.pages)
		// A consumer that takes a page is done with the one before, so it holds only one of the ring.
		r.err = db.sendPages(ctx, s, make([]sqlconn.Page, ahead+1), r.pages)
	}()
	return r
}

func (db *Database) sendPages(ctx context.Context, s scan, ring []sqlconn.Page, pages chan<- *sqlconn.Page) error {
	var last []sqlconn.Value
	for i := 0; ; i++ {
		page := &ring[i%len(ring)]
		if err := s.next(ctx, page, last); err != nil || page.Len() == 0 {
			return db.failed(err)
		}
		for row := range page.Rows() {
			if !follows(row, last, s.keys) {
				return db.damaged("the rows of %s are out of order, or have a key that is not an integer", s.of)
			}
			last = row
		}
		pages <- page
	}
}

func follows(row, last []sqlconn.Value, keys []int) bool {
	order := 0
	for _, column := range keys {
		if row[column].Class != sqlconn.Integer {
			return false
		}
		if last != nil && order == 0 {
			order = cmp.Compare(row[column].Int, last[column].Int)
		}
	}
	return last == nil || keys == nil || order > 0
}

// peek returns the next row, which lasts until the following peek, or nil at the end.
func (r *reader) peek() ([]sqlconn.Value, error) {
	if r.at == r.page.Len() {
		page, ok := <-r.pages
		if !ok {
			return nil, r.err
		}
		r.page, r.at = page, 0
	}
	return r.page.Row(r.at), nil
}

func (r *reader) skip() { r.at++ }

func (r *reader) close() {
	r.stop()
	for range r.pages { //nolint:revive // it waits for the statement in flight
	}
}

func isNumber(v sqlconn.Value) bool {
	return v.Class == sqlconn.Integer && -jsjson.MaxSafeInteger <= v.Int && v.Int <= jsjson.MaxSafeInteger
}

func isText(v sqlconn.Value) bool {
	return v.Class == sqlconn.Text && utf8.Valid(v.Bytes)
}
