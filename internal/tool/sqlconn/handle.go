package sqlconn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"syscall"
	"unsafe"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // its init readies lib on some platforms
	lib "modernc.org/sqlite/lib"
)

// A handle is a connection of SQLite's C interface. Through database/sql a row
// takes twice as long, and each value is an allocation.
type handle struct {
	tls      *libc.TLS
	db       uintptr
	prepared map[string]uintptr
	ahead    *readAhead // or nil
}

// openHandle opens a file, which SQLite does not read until the first statement. The parameters are those of its URIs.
func openHandle(path, parameters string, flags int32) (*handle, error) {
	h := &handle{tls: libc.NewTLS(), prepared: map[string]uintptr{}}
	uri := "file:" + url.PathEscape(path) + "?" + parameters
	var code int32
	h.db, code = h.fetch(uri, func(name, out uintptr) int32 {
		return lib.Xsqlite3_open_v2(h.tls, name, out, flags|lib.SQLITE_OPEN_URI|lib.SQLITE_OPEN_NOMUTEX, 0)
	})
	if err := h.failure(code); err != nil {
		return nil, errors.Join(err, h.close())
	}
	return h, nil
}

// fetch calls a function that takes a C string and stores a pointer, and returns that pointer.
func (h *handle) fetch(text string, call func(text, out uintptr) int32) (pointer uintptr, code int32) {
	const size = int(unsafe.Sizeof(pointer))
	cText, err := libc.CString(text)
	if err != nil {
		return 0, lib.SQLITE_NOMEM
	}
	defer libc.Xfree(h.tls, cText)
	out := h.tls.Alloc(size)
	defer h.tls.Free(size)
	code = call(cText, out)
	return libc.AtomicLoadPUintptr(out), code
}

var errHotJournal = errors.New("a writer died in a transaction, which only a writer may roll back: " +
	"start the indexer once")

func (h *handle) failure(code int32) error {
	switch code {
	case lib.SQLITE_OK, lib.SQLITE_DONE:
		return nil
	case lib.SQLITE_BUSY:
		return ErrBusy
	case lib.SQLITE_NOTADB:
		return ErrNotDatabase
	}
	switch lib.Xsqlite3_extended_errcode(h.tls, h.db) {
	case lib.SQLITE_READONLY_ROLLBACK:
		return errHotJournal
	case lib.SQLITE_READONLY_RECOVERY, lib.SQLITE_READONLY_CANTINIT:
		return ErrBusy // a writer has opened the log, and has yet to index it
	}
	message := libc.GoString(lib.Xsqlite3_errmsg(h.tls, h.db))
	errno := lib.Xsqlite3_system_errno(h.tls, h.db)
	if errno != 0 && (code == lib.SQLITE_CANTOPEN || code == lib.SQLITE_IOERR) {
		return fmt.Errorf("%s: %w", message, syscall.Errno(errno))
	}
	return statementError(message)
}

func (h *handle) close() error {
	for _, statement := range h.prepared {
		lib.Xsqlite3_finalize(h.tls, statement)
	}
	err := h.failure(lib.Xsqlite3_close(h.tls, h.db))
	if h.ahead != nil {
		libc.Xfree(h.tls, h.ahead.methods)
	}
	h.tls.Close()
	return err
}

// runUntil is run for a statement that must fail soon after ctx ends. Its arguments are Values, int64s and strings.
func (h *handle) runUntil(ctx context.Context, sql string, args []any, next func(statement uintptr) bool) error {
	values := make([]Value, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Value:
			values[i] = arg
		case int64:
			values[i] = IntegerValue(arg)
		case string:
			values[i] = TextValue(arg)
		default:
			return fmt.Errorf("cannot bind a %T", arg)
		}
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		tls := libc.NewTLS()
		defer tls.Close()
		lib.Xsqlite3_interrupt(tls, h.db)
		close(interrupted)
	})
	err := h.run(sql, values, next)
	if !stop() {
		<-interrupted
		return ctx.Err()
	}
	return err
}

// run runs a statement, and calls next at each of its rows until that returns false.
func (h *handle) run(sql string, args []Value, next func(statement uintptr) bool) error {
	statement, err := h.prepare(sql)
	if err != nil {
		return err
	}
	size := 1 // SQLite takes a null pointer for NULL, even with a length of zero
	for _, arg := range args {
		size += len(arg.Bytes)
	}
	memory := h.tls.Alloc(size)
	defer h.tls.Free(size)
	defer lib.Xsqlite3_reset(h.tls, statement) // which releases the lock
	for i, arg := range args {
		copy(libc.GoBytes(memory, len(arg.Bytes)), arg.Bytes)
		if code := h.bind(statement, int32(i+1), arg, memory); code != lib.SQLITE_OK {
			return h.failure(code)
		}
		memory += uintptr(len(arg.Bytes))
	}
	for {
		if code := lib.Xsqlite3_step(h.tls, statement); code != lib.SQLITE_ROW {
			return h.failure(code)
		}
		if next != nil && !next(statement) {
			return nil
		}
	}
}

// prepare compiles the first statement of sql, and ignores any that follow it.
func (h *handle) prepare(sql string) (uintptr, error) {
	if statement, known := h.prepared[sql]; known {
		return statement, nil
	}
	statement, code := h.fetch(sql, func(text, out uintptr) int32 {
		return lib.Xsqlite3_prepare_v2(h.tls, h.db, text, -1, out, 0)
	})
	if code != lib.SQLITE_OK {
		return 0, h.failure(code)
	}
	h.prepared[sql] = statement
	return statement, nil
}

// bind binds a value whose bytes, if it has any, have been copied to C memory.
func (h *handle) bind(statement uintptr, place int32, v Value, copied uintptr) int32 {
	const static = 0 // SQLite makes no copy of its own
	switch v.Class {
	case Integer:
		return lib.Xsqlite3_bind_int64(h.tls, statement, place, v.Int)
	case Real:
		return lib.Xsqlite3_bind_double(h.tls, statement, place, v.Float())
	case Text:
		return lib.Xsqlite3_bind_text(h.tls, statement, place, copied, int32(len(v.Bytes)), static)
	case Blob:
		return lib.Xsqlite3_bind_blob(h.tls, statement, place, copied, int32(len(v.Bytes)), static)
	}
	return lib.Xsqlite3_bind_null(h.tls, statement, place)
}

func (h *handle) copyRow(page *Page, statement uintptr) {
	page.width = int(lib.Xsqlite3_column_count(h.tls, statement))
	for column := range int32(page.width) {
		v := lib.Xsqlite3_column_value(h.tls, statement, column)
		switch lib.Xsqlite3_value_type(h.tls, v) {
		case lib.SQLITE_INTEGER:
			page.values = append(page.values, Value{Class: Integer, Int: lib.Xsqlite3_value_int64(h.tls, v)})
		case lib.SQLITE_FLOAT:
			page.values = append(page.values, RealValue(lib.Xsqlite3_value_double(h.tls, v)))
		case lib.SQLITE_TEXT:
			text := lib.Xsqlite3_value_text(h.tls, v)
			page.addBytes(Text, libc.GoBytes(text, int(lib.Xsqlite3_value_bytes(h.tls, v))))
		case lib.SQLITE_BLOB:
			blob := lib.Xsqlite3_value_blob(h.tls, v)
			page.addBytes(Blob, libc.GoBytes(blob, int(lib.Xsqlite3_value_bytes(h.tls, v))))
		default:
			page.values = append(page.values, Value{})
		}
	}
}
