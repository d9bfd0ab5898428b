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

// A scan is a long query, run as a series of short statements. It reads
// ahead on its own goroutine.
type scan struct {
	pages chan *sqlconn.Page
	page  *sqlconn.Page
	at    int
	stop  func()
	err   error // may be read once pages is closed
}

// A pager reads the rows that follow last, which is nil at first. An empty page is the end.
type pager func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error

// startScan reads one page ahead, which keeps memory low when many scans are merged.
func startScan(ctx context.Context, next pager) *scan { return startScanAhead(ctx, next, 1) }

func startScanAhead(ctx context.Context, next pager, ahead int) *scan {
	ctx, stop := context.WithCancel(ctx)
	s := &scan{pages: make(chan *sqlconn.Page, ahead-1), page: new(sqlconn.Page), stop: stop}
	go func() {
		defer close(s.pages)
		var last []sqlconn.Value
		// A consumer that takes a page is done with the one before, so it holds only one of the ring.
		ring := make([]sqlconn.Page, ahead+1)
		for i := 0; ; i++ {
			page := &ring[i%len(ring)]
			s.err = next(ctx, page, last)
			if s.err != nil || page.Len() == 0 {
				return
			}
			last = page.Row(page.Len() - 1)
			s.pages <- page
		}
	}()
	return s
}

// peek returns the next row, which lasts until the following peek, or nil at the end.
func (s *scan) peek() ([]sqlconn.Value, error) {
	if s.at == s.page.Len() {
		page, ok := <-s.pages
		if !ok {
			return nil, s.err
		}
		s.page, s.at = page, 0
	}
	return s.page.Row(s.at), nil
}

func (s *scan) skip() { s.at++ }

func (s *scan) close() {
	s.stop()
	for range s.pages { //nolint:revive // it waits for the statement in flight
	}
}

// scanAll calls visit for each row of a scan.
func scanAll(ctx context.Context, next pager, visit func(row []sqlconn.Value) error) error {
	// With a few pages in hand, the scan goes on while the other core compresses a block.
	const ahead = 3
	s := startScanAhead(ctx, next, ahead)
	defer s.close()
	for ; ; s.skip() {
		row, err := s.peek()
		if row == nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// ascending refuses a pager's rows unless these columns hold integers and strictly ascend.
// A damaged page can give them in any order, and a pager would then skip rows or go round for ever.
func (db *Database) ascending(next pager, what string, columns ...int) pager {
	return db.ordered(next, what, +1, columns)
}

func (db *Database) descending(next pager, what string, columns ...int) pager {
	return db.ordered(next, what, -1, columns)
}

func (db *Database) ordered(next pager, what string, direction int, columns []int) pager {
	return func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		if err := next(ctx, page, last); err != nil {
			return err
		}
		for i := range page.Len() {
			row := page.Row(i)
			if !follows(row, last, direction, columns) {
				return db.damaged("the rows of %s are out of order, or have a key that is not an integer", what)
			}
			last = row
		}
		return nil
	}
}

func follows(row, last []sqlconn.Value, direction int, columns []int) bool {
	order := 0
	for _, column := range columns {
		if row[column].Class != sqlconn.Integer {
			return false
		}
		if last != nil && order == 0 {
			order = cmp.Compare(row[column].Int, last[column].Int)
		}
	}
	return last == nil || order == direction
}

// keyAfter returns where a pager goes on from: the first column of last, or start.
func keyAfter(last []sqlconn.Value, start int64) int64 {
	if last == nil {
		return start
	}
	return last[0].Int
}

func isNumber(v sqlconn.Value) bool {
	return v.Class == sqlconn.Integer && -jsjson.MaxSafeInteger <= v.Int && v.Int <= jsjson.MaxSafeInteger
}

func isText(v sqlconn.Value) bool {
	return v.Class == sqlconn.Text && utf8.Valid(v.Bytes)
}
