package sqlconn

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/libc"
	_ "modernc.org/sqlite" // its init readies lib on some platforms
	lib "modernc.org/sqlite/lib"
)

const (
	pageBytes = 512 << 10
	pageTime  = 20 * time.Millisecond
	busyFor   = 30 * time.Second
)

var errBusy = errors.New("a writer has kept the database locked for " + busyFor.String())

// A local is a file, read through SQLite's C interface: database/sql takes twice
// as long for a row, and allocates for each value.
type local struct {
	tls      *libc.TLS
	db       uintptr
	prepared map[string]uintptr
}

func openLocal(path string) (l *local, err error) {
	if path != Memory {
		// SQLite would take a relative path that begins with file: for a URI.
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	l = &local{tls: libc.NewTLS(), prepared: map[string]uintptr{}}
	code := l.create(path, &l.db, func(name, out uintptr) int32 {
		return lib.Xsqlite3_open_v2(l.tls, name, out, lib.SQLITE_OPEN_READONLY|lib.SQLITE_OPEN_NOMUTEX, 0)
	})
	if err := l.failure(code); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// create calls a function that takes a C string and makes a handle.
func (l *local) create(text string, handle *uintptr, call func(text, out uintptr) int32) int32 {
	const size = int(unsafe.Sizeof(*handle))
	cText, err := libc.CString(text)
	if err != nil {
		return lib.SQLITE_NOMEM
	}
	defer libc.Xfree(l.tls, cText)
	out := l.tls.Alloc(size)
	defer l.tls.Free(size)
	code := call(cText, out)
	*handle = libc.AtomicLoadPUintptr(out)
	return code
}

func (l *local) failure(code int32) error {
	switch code {
	case lib.SQLITE_OK, lib.SQLITE_DONE:
		return nil
	case lib.SQLITE_BUSY:
		return errBusy
	case lib.SQLITE_NOTADB:
		return ErrNotDatabase
	}
	if lib.Xsqlite3_extended_errcode(l.tls, l.db) == lib.SQLITE_READONLY_ROLLBACK {
		return errors.New("a writer died in a transaction, which only a writer may roll back: start the indexer once")
	}
	return statementError(libc.GoString(lib.Xsqlite3_errmsg(l.tls, l.db)))
}

func (l *local) close() error {
	if l.tls == nil {
		return nil
	}
	for _, statement := range l.prepared {
		lib.Xsqlite3_finalize(l.tls, statement)
	}
	err := l.failure(lib.Xsqlite3_close(l.tls, l.db))
	l.tls.Close()
	*l = local{}
	return err
}

// query waits for a writer here, since SQLite's own waiting cannot be cancelled.
func (l *local) query(ctx context.Context, page *Page, whole bool, sql string, args []any) error {
	if l.tls == nil {
		return errors.New("the database is closed")
	}
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		if err = l.run(page, whole, sql, args); err != nil && !errors.Is(err, errBusy) {
			err = backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(2*time.Millisecond)), backoff.WithMaxElapsedTime(busyFor))
	return err
}

func (l *local) run(page *Page, whole bool, sql string, args []any) error {
	statement, err := l.prepare(sql, args)
	if err != nil {
		return err
	}
	defer lib.Xsqlite3_reset(l.tls, statement) // which releases the lock
	page.reset(int(lib.Xsqlite3_column_count(l.tls, statement)))
	start := time.Now()
	for rows := 1; ; rows++ {
		if code := lib.Xsqlite3_step(l.tls, statement); code != lib.SQLITE_ROW {
			return l.failure(code)
		}
		l.copyRow(page, statement)
		size := len(page.arena) + len(page.values)*int(unsafe.Sizeof(Value{}))
		if !whole && (size >= pageBytes || rows%32 == 0 && time.Since(start) >= pageTime) {
			return nil
		}
	}
}

func (l *local) prepare(sql string, args []any) (uintptr, error) {
	statement, known := l.prepared[sql]
	if !known {
		code := l.create(
			sql,
			&statement,
			func(text, out uintptr) int32 { return lib.Xsqlite3_prepare_v2(l.tls, l.db, text, -1, out, 0) },
		)
		if code != lib.SQLITE_OK {
			return 0, l.failure(code)
		}
		l.prepared[sql] = statement
	}
	for i, arg := range args {
		if err := l.bind(statement, int32(i+1), arg); err != nil {
			return 0, err
		}
	}
	return statement, nil
}

func (l *local) bind(statement uintptr, place int32, arg any) error {
	switch arg := arg.(type) {
	case int64:
		return l.failure(lib.Xsqlite3_bind_int64(l.tls, statement, place, arg))
	case string:
		text, err := libc.CString(arg)
		if err != nil {
			return err
		}
		defer libc.Xfree(l.tls, text)
		const transient = ^uintptr(0) // SQLite makes its own copy
		return l.failure(lib.Xsqlite3_bind_text(l.tls, statement, place, text, int32(len(arg)), transient))
	}
	return fmt.Errorf("cannot bind a %T", arg)
}

func (l *local) copyRow(page *Page, statement uintptr) {
	for column := range int32(page.width) {
		v := lib.Xsqlite3_column_value(l.tls, statement, column)
		switch lib.Xsqlite3_value_type(l.tls, v) {
		case lib.SQLITE_INTEGER:
			page.values = append(page.values, Value{Class: Integer, Int: lib.Xsqlite3_value_int64(l.tls, v)})
		case lib.SQLITE_FLOAT:
			page.values = append(page.values, realValue(lib.Xsqlite3_value_double(l.tls, v)))
		case lib.SQLITE_TEXT:
			page.addBytes(
				Text,
				libc.GoBytes(lib.Xsqlite3_value_text(l.tls, v), int(lib.Xsqlite3_value_bytes(l.tls, v))),
			)
		case lib.SQLITE_BLOB:
			page.addBytes(
				Blob,
				libc.GoBytes(lib.Xsqlite3_value_blob(l.tls, v), int(lib.Xsqlite3_value_bytes(l.tls, v))),
			)
		default:
			page.values = append(page.values, Value{})
		}
	}
}
