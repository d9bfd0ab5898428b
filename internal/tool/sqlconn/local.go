package sqlconn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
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
	if l.guard == nil {
		return nil
	}
	err := l.disconnect()
	for _, conn := range append(l.retired, l.guard.handle) {
		err = errors.Join(err, conn.close())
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
	return l.guard.explain(err)
}

// guarded runs one statement, whose result counts only if no writer can have disturbed it.
func (l *local) guarded(ctx context.Context, statement func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.conn == nil {
		if err := l.connect(ctx); err != nil {
			return l.startOver(cmp.Or(l.checkUnwritten(), err))
		}
	}
	err := statement()
	moved := l.checkUnwritten()
	if isPassing(moved) {
		return l.startOver(moved)
	}
	return cmp.Or(moved, err)
}

// startOver makes the next try connect anew: outside WAL mode to a copy, once a writer has been seen.
func (l *local) startOver(why error) error {
	if isPassing(why) && l.state == journaled {
		l.copy.needed.Store(true)
	}
	return errors.Join(why, l.disconnect())
}

// connect leaves a connection that suits the state of the file.
func (l *local) connect(ctx context.Context) (err error) {
	l.state, err = l.guard.state()
	switch {
	case err != nil:
		return err
	case l.state != journaled:
		l.conn, err = l.openInWALMode()
	case l.copy.needed.Load():
		l.state = copied
		l.conn, err = l.copy.connect(ctx, l.guard)
	default:
		l.conn, err = l.openInPlace()
	}
	if err != nil {
		return err
	}
	if l.state != walInUse {
		l.conn.readAhead() // in the other states, a change of the file ends the connection
	}
	// A scan reads each page once, and is faster if the pages stay in the processor's cache.
	setUp := []string{"PRAGMA cache_size = 64"}
	if l.state == walCopied {
		// In exclusive mode SQLite indexes the log in its own memory.
		setUp = slices.Insert(setUp, 0, "PRAGMA locking_mode = EXCLUSIVE")
	}
	if l.inTransaction {
		setUp = append(setUp, "BEGIN")
	}
	for _, sql := range setUp {
		if err := l.conn.run(sql, nil, nil); err != nil {
			return err
		}
	}
	l.hasConnected = true
	return nil
}

// checkUnwritten follows each statement. No writer can disturb the copy, nor a reader that shares its log.
func (l *local) checkUnwritten() error {
	switch {
	case l.conn != nil && l.state == journaled:
		return l.guard.checkStill(l.mark)
	case l.conn != nil && l.state.unshared():
		return l.checkUnshared()
	}
	return nil
}

func (l *local) disconnect() error {
	defer l.guard.unlock()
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
