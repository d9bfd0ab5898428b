package sqlconn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"
	"unsafe"
)

const pageBytes = 512 << 10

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
	path  string
	guard *guard // nil until a statement needs it
	copy  *privateCopy

	conn  *handle     // nil until a statement needs it
	state state       // that conn was opened for
	file  os.FileInfo // when conn was opened, in WAL mode
	mark  mark        // the same, in any other

	retired []*handle // earlier connections that must stay open

	inTransaction, hasConnected bool
}

func (l *local) close() error {
	err := l.disconnect()
	for _, conn := range l.retired {
		err = errors.Join(err, conn.close())
	}
	if l.guard != nil {
		err = errors.Join(err, l.guard.close())
	}
	*l = local{path: l.path, copy: l.copy}
	return err
}

func (l *local) query(ctx context.Context, page *Page, whole bool, sql string, args []any) (err error) {
	if l.guard == nil {
		l.guard, err = openGuard(l.path)
		if err != nil {
			return err
		}
	}
	addRow := func(statement uintptr) bool {
		l.conn.copyRow(page, statement)
		size := len(page.arena) + len(page.values)*int(unsafe.Sizeof(Value{}))
		return whole || size < pageBytes
	}
	err = l.patiently(ctx, func() error {
		page.reset(0)
		return l.conn.runUntil(ctx, sql, args, addRow)
	})
	switch sql {
	case "BEGIN":
		l.inTransaction = err == nil
	case "ROLLBACK":
		l.inTransaction = false
	}
	return err
}

// patiently waits for a writer, since SQLite's own waiting cannot be cancelled.
func (l *local) patiently(ctx context.Context, statement func() error) error {
	// The first try may be a long statement, whose time is no part of the wait.
	err := l.guarded(ctx, statement)
	for start := time.Now(); isPassing(err); {
		time.Sleep(time.Millisecond)
		err = l.guarded(ctx, statement)
		if time.Since(start) > patience {
			break
		}
	}
	return err
}

// guarded runs one statement. It returns ErrBusy if the statement must be run again.
func (l *local) guarded(ctx context.Context, statement func() error) (err error) {
	now := l.state
	if l.conn == nil {
		now, err = l.guard.state()
	}
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case now == copied:
		return statement()
	case now == journaled:
		return l.guard.explain(l.withoutLock(ctx, statement))
	}
	return l.guard.explain(l.inWALMode(statement))
}

// adopt makes a new connection the current one, and closes it if it cannot be set up.
func (l *local) adopt(conn *handle, s state, setUp []string) error {
	l.conn, l.state = conn, s
	if s != walInUse {
		conn.readAhead() // in the other states, a change of the file ends the connection
	}
	// A scan reads each page once, and is faster if the pages stay in the processor's cache.
	setUp = append(setUp, "PRAGMA cache_size = 64")
	if l.inTransaction {
		setUp = append(setUp, "BEGIN")
	}
	for _, sql := range setUp {
		if err := conn.run(sql, nil, nil); err != nil {
			return errors.Join(err, l.disconnect())
		}
	}
	l.hasConnected = true
	return nil
}

func (l *local) disconnect() error {
	conn := l.conn
	l.conn = nil
	switch {
	case conn == nil:
		return nil
	case l.state == walCopied:
		// Closing a file of the VFS that takes no locks would drop those of this process's other connections.
		l.retired = append(l.retired, conn)
		return nil
	}
	return conn.close()
}
