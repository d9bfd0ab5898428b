package sqlconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"github.com/cenkalti/backoff/v5"
	lib "modernc.org/sqlite/lib"
)

const (
	pageBytes = 512 << 10

	// connectionsToAFile are one for reading, and one for [Conn.Aside].
	connectionsToAFile = 2
)

// patience is how long a statement waits for a writer.
var patience = 30 * time.Second

// ErrBusy reports a file that a writer never left alone for long enough.
var ErrBusy = errors.New("its writer has not paused for long enough in " + patience.String())

// isPassing reports whether a writer may yet end what caused an error.
// Where its lock cannot be seen, a writer that is at work looks like one that has died.
func isPassing(err error) bool {
	return errors.Is(err, ErrBusy) || errors.Is(err, errHotJournal)
}

// A local is a file. It connects in the way that suits the file's [state], and again when that changes.
type local struct {
	guard *guard // nil for Memory
	copy  *privateCopy

	conn  *handle     // nil until a statement needs it
	state state       // that conn was opened for
	file  os.FileInfo // when conn was opened, in WAL mode
	mark  mark        // the same, in any other

	retired []*handle // earlier connections that must stay open

	inTransaction, hasConnected, closed bool
}

func openLocal(path string, shared *privateCopy) (*local, error) {
	if path == Memory {
		conn, err := openHandle(path, "", lib.SQLITE_OPEN_READONLY)
		return &local{conn: conn}, err
	}
	g, err := openGuard(path)
	return &local{guard: g, copy: shared}, err
}

func (l *local) close() error {
	err := l.disconnect()
	for _, conn := range l.retired {
		err = errors.Join(err, conn.close())
	}
	if l.guard != nil {
		err = errors.Join(err, l.guard.close())
	}
	*l = local{closed: true}
	return err
}

func (l *local) isWAL() bool { return l.state != journaled && l.state != copied }

func (l *local) leaveCopy() error {
	if l.state != copied {
		return nil
	}
	return l.disconnect()
}

// query waits for a writer here, since SQLite's own waiting cannot be cancelled.
func (l *local) query(ctx context.Context, page *Page, whole bool, sql string, args []any) error {
	if l.closed {
		return errors.New("the database is closed")
	}
	values, err := valuesOf(args)
	if err != nil {
		return err
	}
	try := func() error {
		return l.guarded(ctx, func() error { return l.read(ctx, page, whole, sql, values) })
	}
	// The first try may be a long statement, whose time is no part of the wait.
	err = try()
	if isPassing(err) {
		err = retry(ctx, try)
	}
	switch sql {
	case "BEGIN":
		l.inTransaction = err == nil
	case "ROLLBACK":
		l.inTransaction = false
	}
	return err
}

func retry(ctx context.Context, try func() error) error {
	again := func() (struct{}, error) {
		err := try()
		if err != nil && !isPassing(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	pause := backoff.NewConstantBackOff(time.Millisecond)
	_, err := backoff.Retry(ctx, again, backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(patience))
	return err
}

func valuesOf(args []any) ([]Value, error) {
	values := make([]Value, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case int64:
			values[i] = IntegerValue(arg)
		case string:
			values[i] = TextValue(arg)
		default:
			return nil, fmt.Errorf("cannot bind a %T", arg)
		}
	}
	return values, nil
}

func (l *local) read(ctx context.Context, page *Page, whole bool, sql string, args []Value) error {
	page.reset(0)
	next := func(statement uintptr) bool {
		l.conn.copyRow(page, statement)
		size := len(page.arena) + len(page.values)*int(unsafe.Sizeof(Value{}))
		return whole || size < pageBytes
	}
	return l.conn.interruptible(ctx, func() error { return l.conn.run(sql, args, next) })
}
