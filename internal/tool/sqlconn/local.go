package sqlconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/cenkalti/backoff/v5"
	lib "modernc.org/sqlite/lib"
)

const (
	pageBytes = 512 << 10
	pageTime  = 20 * time.Millisecond
	busyFor   = 30 * time.Second
)

var errBusy = errors.New("a writer has kept the database locked for " + busyFor.String() +
	": run efgit when it has finished, and do not let it use locking_mode = EXCLUSIVE")

// A local is a file. It connects in the way that suits the file's [state], and again when that changes.
type local struct {
	guard *guard      // nil for Memory
	conn  *handle     // nil until a statement needs it
	state state       // that conn was opened for
	file  os.FileInfo // when conn was opened

	restore     []string // the statements that give a new connection the settings of the last
	connections int64    // how many there have been
	closed      bool
}

func openLocal(path string) (*local, error) {
	if path == Memory {
		conn, err := openHandle(path, "", lib.SQLITE_OPEN_READONLY)
		return &local{conn: conn}, err
	}
	g, err := openGuard(path)
	return &local{guard: g}, err
}

func (l *local) close() error {
	var connErr, guardErr error
	if l.conn != nil {
		connErr = l.conn.close()
	}
	if l.guard != nil {
		guardErr = l.guard.close()
	}
	*l = local{closed: true}
	return errors.Join(connErr, guardErr)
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
	try := func() (struct{}, error) {
		err := l.guarded(func() error { return l.read(ctx, page, whole, sql, values) })
		if err != nil && !errors.Is(err, errBusy) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	pause := backoff.NewConstantBackOff(2 * time.Millisecond)
	_, err = backoff.Retry(ctx, try, backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(busyFor))
	if err == nil {
		l.remember(sql)
	}
	return err
}

func (l *local) remember(sql string) {
	switch verb, _, _ := strings.Cut(sql, " "); {
	case verb == "BEGIN", verb == "PRAGMA" && strings.Contains(sql, "="):
		l.restore = append(l.restore, sql)
	case verb == "ROLLBACK", verb == "COMMIT":
		l.restore = slices.DeleteFunc(l.restore, isBegin)
	}
}

func isBegin(sql string) bool { return strings.HasPrefix(sql, "BEGIN") }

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
	sql = l.ofTheFile(sql)
	page.reset(0)
	start, rows := time.Now(), 0
	next := func(statement uintptr) bool {
		l.conn.copyRow(page, statement)
		rows++
		size := len(page.arena) + len(page.values)*int(unsafe.Sizeof(Value{}))
		enough := size >= pageBytes || rows%32 == 0 && time.Since(start) >= pageTime
		return whole || !enough
	}
	return l.conn.interruptible(ctx, func() error { return l.conn.run(sql, args, next) })
}
