// Package sqlconn reads a SQLite file, or a libSQL server, a page of rows at a time. Values keep their
// storage class. Each statement sees one moment of the database. Reading takes no lock that can fail a writer's
// commit, and creates, changes and removes no file beside the database.
//
// A [Writer] fills a new file with such values.
package sqlconn

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
)

// A Class is the storage class of a value.
type Class uint8

// The storage classes.
const (
	Null Class = iota
	Integer
	Real
	Text
	Blob
)

// A Value is one column of one row.
type Value struct {
	Class Class
	Int   int64  // an Integer, or the bits of a Real
	Bytes []byte // a Text or a Blob
}

// Float returns a Real.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// IntegerValue returns an Integer.
func IntegerValue(n int64) Value { return Value{Class: Integer, Int: n} }

// TextValue returns a Text.
func TextValue(text string) Value { return Value{Class: Text, Bytes: []byte(text)} }

// RealValue returns a Real.
func RealValue(f float64) Value { return Value{Class: Real, Int: int64(math.Float64bits(f))} }

// A Page is rows that share memory, which the next read into the page reuses.
type Page struct {
	width  int
	values []Value
	arena  []byte
}

// Len returns the number of rows.
func (p *Page) Len() int { return len(p.values) / max(p.width, 1) }

// Row returns one row.
func (p *Page) Row(i int) []Value { return p.values[i*p.width : (i+1)*p.width] }

// Rows yields each row.
func (p *Page) Rows() iter.Seq[[]Value] { return slices.Chunk(p.values, max(p.width, 1)) }

func (p *Page) reset(width int) { *p = Page{width, p.values[:0], p.arena[:0]} }

func (p *Page) addBytes(class Class, data []byte) {
	start := len(p.arena)
	p.arena = append(p.arena, data...)
	p.values = append(p.values, Value{Class: class, Bytes: p.arena[start:]})
}

// ErrNotDatabase reports a file that is not a SQLite database.
var ErrNotDatabase = errors.New("the file is not a SQLite database")

// A statementError is SQLite's own complaint about a statement.
type statementError string

func (e statementError) Error() string { return string(e) }

// Missing reports whether err says that a statement named a table or a column that is not there.
func Missing(err error) bool {
	e, ok := errors.AsType[statementError](err)
	return ok && (strings.Contains(string(e), "no such table") || strings.Contains(string(e), "no such column"))
}

type driver interface {
	// query replaces the page's rows. Unless whole is set it may stop after any row.
	query(ctx context.Context, page *Page, whole bool, sql string, args []any) error
	close() error
}

// A Lane runs one statement at a time, for any number of goroutines. A statement's arguments are int64s and strings.
type Lane struct {
	mu     sync.Mutex
	driver driver
}

// All returns every row of a statement.
func (l *Lane) All(ctx context.Context, sql string, args ...any) ([][]Value, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var page Page
	if err := l.driver.query(ctx, &page, true, sql, args); err != nil {
		return nil, err
	}
	return slices.Collect(page.Rows()), nil
}

// Some reads the first rows of a statement into page: at least one if there is any, and from a file no more than
// take little memory. A server sends as many as it allows in one response, so the statement needs a LIMIT.
func (l *Lane) Some(ctx context.Context, page *Page, sql string, args ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.driver.query(ctx, page, false, sql, args)
}

// IsWAL reports whether the last statement found a file in WAL mode. Only there does BEGIN make statements see one moment.
func (l *Lane) IsWAL() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, ok := l.driver.(*local)
	return ok && file.state != journaled && file.state != copied
}

// A Conn is a connection that only reads.
type Conn struct {
	Lane
	Aside Lane // for a long statement, which runs beside the others and outside their transaction
	copy  privateCopy
}

// Open returns a connection, whose first statement opens the file or reaches the server. It never creates a file.
func Open(at Location) *Conn {
	c := &Conn{}
	for _, lane := range []*Lane{&c.Lane, &c.Aside} {
		if at.Path == "" {
			lane.driver = newRemote(at)
		} else {
			lane.driver = &local{path: at.Path, copy: &c.copy}
		}
	}
	return c
}

// Close waits for the statements in flight, and lets go of the file, any copy of it, or the server.
// A later statement opens them anew, and so sees what has been committed since a file had to be copied.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Aside.mu.Lock()
	defer c.Aside.mu.Unlock()
	return errors.Join(c.Aside.driver.close(), c.driver.close(), c.copy.discard())
}
