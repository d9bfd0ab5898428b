// Package sqlconn reads a SQLite file, or a libSQL server, a page of rows at a time. Values keep their
// storage class. Each statement sees one moment of the database. Reading takes no lock that can fail a writer's
// commit, and creates, changes and removes no file beside the database.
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

// A lane runs one statement at a time, for any number of goroutines.
type lane struct {
	mu     sync.Mutex
	driver driver
}

func (l *lane) query(ctx context.Context, page *Page, whole bool, sql string, args []any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.driver.query(ctx, page, whole, sql, args)
}

func (l *lane) all(ctx context.Context, sql string, args []any) ([][]Value, error) {
	var page Page
	if err := l.query(ctx, &page, true, sql, args); err != nil {
		return nil, err
	}
	rows := make([][]Value, page.Len())
	for i := range rows {
		rows[i] = page.Row(i)
	}
	return rows, nil
}

// A Conn is a connection that only reads. It serves any number of goroutines.
// A statement's arguments are int64s and strings.
type Conn struct {
	main, aside lane
	copy        privateCopy
}

// Open opens a file, which it never creates. A server is first reached by a statement.
func Open(at Location) (*Conn, error) {
	c := &Conn{}
	if at.Path == "" {
		c.main.driver, c.aside.driver = newRemote(at), newRemote(at)
		return c, nil
	}
	var err error
	c.main.driver, err = openLocal(at.Path, &c.copy)
	if err != nil {
		return nil, err
	}
	c.aside.driver, err = openLocal(at.Path, &c.copy)
	if err != nil {
		return nil, errors.Join(err, c.main.driver.close())
	}
	return c, nil
}

// Close closes the connection.
func (c *Conn) Close() error {
	defer c.pause()()
	return errors.Join(c.aside.driver.close(), c.main.driver.close(), c.copy.discard())
}

// pause waits for the statements in flight, and lets no other start.
func (c *Conn) pause() (resume func()) {
	c.main.mu.Lock()
	c.aside.mu.Lock()
	return func() {
		c.aside.mu.Unlock()
		c.main.mu.Unlock()
	}
}

// Refresh lets later statements see what has been committed by now.
// Without it, a file that has had to be copied stays as it was then.
func (c *Conn) Refresh() error {
	defer c.pause()()
	var errs []error
	for _, d := range []driver{c.main.driver, c.aside.driver} {
		if file, ok := d.(*local); ok {
			errs = append(errs, file.leaveCopy())
		}
	}
	return errors.Join(append(errs, c.copy.discard())...)
}

// IsWAL reports whether the last statement found a file in WAL mode. Only there does BEGIN make statements see one moment.
func (c *Conn) IsWAL() bool {
	c.main.mu.Lock()
	defer c.main.mu.Unlock()
	file, ok := c.main.driver.(*local)
	return ok && file.isWAL()
}

// All returns every row of a statement.
func (c *Conn) All(ctx context.Context, sql string, args ...any) ([][]Value, error) {
	return c.main.all(ctx, sql, args)
}

// Aside is All for a long statement, which runs beside the others and outside their transaction.
func (c *Conn) Aside(ctx context.Context, sql string, args ...any) ([][]Value, error) {
	return c.aside.all(ctx, sql, args)
}

// Some reads the first rows of a statement into page: at least one if there is any, and from a file no more than
// take little memory. A server sends as many as it allows in one response, so the statement needs a LIMIT.
func (c *Conn) Some(ctx context.Context, page *Page, sql string, args ...any) error {
	return c.main.query(ctx, page, false, sql, args)
}
