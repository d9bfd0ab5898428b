// Package sqlconn reads a SQLite file, or a libSQL server, a page of rows at a
// time. Values keep their storage class, and no lock that hinders a writer outlasts a call unless the
// caller begins a transaction. Reading creates, changes and removes no file.
//
// A [Writer] fills a new file with such values.
package sqlconn

import (
	"context"
	"errors"
	"math"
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

func realValue(f float64) Value { return Value{Class: Real, Int: int64(math.Float64bits(f))} }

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

// A Conn is a connection that only reads. It runs one statement at a time, for
// any number of goroutines. A statement's arguments are int64s and strings.
type Conn struct {
	mu     sync.Mutex
	driver driver
}

// Open opens a file, which it never creates. A server is first reached by a statement.
func Open(at Location) (*Conn, error) {
	if at.Path == "" {
		return &Conn{driver: newRemote(at)}, nil
	}
	file, err := openLocal(at.Path)
	if err != nil {
		return nil, err
	}
	return &Conn{driver: file}, nil
}

// Close closes the connection.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.driver.close()
}

// All returns every row of a statement.
func (c *Conn) All(ctx context.Context, sql string, args ...any) ([][]Value, error) {
	var page Page
	if err := c.query(ctx, &page, true, sql, args); err != nil {
		return nil, err
	}
	rows := make([][]Value, page.Len())
	for i := range rows {
		rows[i] = page.Row(i)
	}
	return rows, nil
}

// Some reads the first rows of a statement into page: at least one if there is
// any, and from a file no more than take little memory and hold its lock briefly.
// A server sends as many as it allows in one response, so the statement needs a LIMIT.
func (c *Conn) Some(ctx context.Context, page *Page, sql string, args ...any) error {
	return c.query(ctx, page, false, sql, args)
}

func (c *Conn) query(ctx context.Context, page *Page, whole bool, sql string, args []any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.driver.query(ctx, page, whole, sql, args)
}
