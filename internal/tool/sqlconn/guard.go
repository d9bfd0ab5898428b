package sqlconn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// A state is what decides how a file can be read without leaving a trace.
//
// A WAL database has two files beside it while it is in use: -wal, the log, and -shm, the log's index. Any connection
// creates those that are missing, as its own user, and a read-only one never removes them. The indexer may then be
// unable to write to them. So SQLite is allowed to look for them only when both are there.
type state uint8

const (
	journaled state = iota // any mode but WAL, or the file has no header yet
	copied                 // the same, and a writer has been seen, so a private copy is read
	walInUse               // both files are there
	walIdle                // there is nothing in a log, so the file itself is the whole database
	walCopied              // there is a log but no index, as after a copy
)

// unshared reports whether a connection in this state is unknown to writers, and blind to them.
func (s state) unshared() bool { return s == walIdle || s == walCopied }

// A guard watches a file without opening its log. In WAL mode it takes SQLite's shared lock. While that is held no
// writer can change the mode, or remove the two files. So if they are not both there after a read, none ran during it.
//
// It uses the file that SQLite opened, because closing any other would drop all the POSIX locks of this process.
type guard struct {
	*handle
	path   string  // with links resolved, as SQLite names the files beside it
	file   uintptr // its sqlite3_file
	locked bool
}

func openGuard(path string) (*guard, error) {
	h, err := openHandle(path, "immutable=1", lib.SQLITE_OPEN_READONLY)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w: this user must be able to enter its folders and to read it", fs.ErrPermission)
	}
	if err != nil {
		return nil, err
	}
	// Connections pool their caches, so two that read at once would fill this one's share too. Being immutable,
	// it takes no lock to set that. A file that makes it fail is for the first statement to report.
	_ = h.run("PRAGMA cache_size = 1", nil, nil)
	g := &guard{handle: h, path: libc.GoString(lib.Xsqlite3_db_filename(h.tls, h.db, 0))}
	var code int32
	g.file, code = h.sqliteFile()
	if err := h.failure(code); err != nil {
		return nil, errors.Join(err, h.close())
	}
	return g, nil
}

// sqliteFile returns the connection's sqlite3_file.
func (h *handle) sqliteFile() (file uintptr, code int32) {
	return h.fetch("main", func(name, out uintptr) int32 {
		return lib.Xsqlite3_file_control(h.tls, h.db, name, lib.SQLITE_FCNTL_FILE_POINTER, out)
	})
}

var ioMethods lib.Tsqlite3_io_methods

// method returns one of the file's sqlite3_io_methods. In the translated C, a pointer to a function is a Go func.
func method[F any](file, offset uintptr) F {
	pointer := libc.AtomicLoadPUintptr(libc.AtomicLoadPUintptr(file) + offset)
	return *(*F)(unsafe.Pointer(&pointer))
}

type (
	lockMethod = func(tls *libc.TLS, file uintptr, level int32) int32
	readMethod = func(tls *libc.TLS, file, buffer uintptr, size int32, offset int64) int32
	askMethod  = func(tls *libc.TLS, file, answer uintptr) int32
)

// read fills p with zeros where the file has ended.
func (g *guard) read(p []byte, offset int64) error {
	buffer := g.tls.Alloc(len(p))
	defer g.tls.Free(len(p))
	code := method[readMethod](g.file, unsafe.Offsetof(ioMethods.FxRead))(g.tls, g.file, buffer, int32(len(p)), offset)
	copy(p, libc.GoBytes(buffer, len(p)))
	if code == lib.SQLITE_IOERR_SHORT_READ {
		return nil
	}
	return g.ioFailure("reading it failed", code)
}

func (g *guard) size() (int64, error) {
	answer := g.tls.Alloc(8)
	defer g.tls.Free(8)
	code := method[askMethod](g.file, unsafe.Offsetof(ioMethods.FxFileSize))(g.tls, g.file, answer)
	return libc.AtomicLoadPInt64(answer), g.ioFailure("reading its size failed", code)
}

// isReserved reports whether a writer is in a transaction. That alone shows one in the modes that have no journal file.
// Windows tells of a lock only to someone who tries to take it, so it is not asked.
func (g *guard) isReserved() bool {
	if runtime.GOOS == "windows" {
		return false
	}
	answer := g.tls.Alloc(4)
	defer g.tls.Free(4)
	code := method[askMethod](g.file, unsafe.Offsetof(ioMethods.FxCheckReservedLock))(g.tls, g.file, answer)
	return code == lib.SQLITE_OK && libc.AtomicLoadPInt32(answer) != 0
}

func (g *guard) lock() error {
	code := method[lockMethod](g.file, unsafe.Offsetof(ioMethods.FxLock))(g.tls, g.file, lib.SQLITE_LOCK_SHARED)
	g.locked = code == lib.SQLITE_OK
	return g.ioFailure("it must be on a file system with locks, and locking it failed", code)
}

func (g *guard) unlock() {
	if g.locked {
		// If this fails, closing the file releases the lock.
		method[lockMethod](g.file, unsafe.Offsetof(ioMethods.FxUnlock))(g.tls, g.file, lib.SQLITE_LOCK_NONE)
		g.locked = false
	}
}

func (g *guard) ioFailure(doing string, code int32) error {
	if code == lib.SQLITE_OK || code == lib.SQLITE_BUSY {
		return g.failure(code)
	}
	return fmt.Errorf("%s: %s", doing, libc.GoString(lib.Xsqlite3_errstr(g.tls, code)))
}

const readVersionAt, walVersion = 19, 2 // in the file's header

// state needs the lock to tell the states of WAL mode apart.
func (g *guard) state() (state, error) {
	var version [1]byte
	if err := g.read(version[:], readVersionAt); err != nil {
		return 0, err
	}
	log, logErr := os.Stat(g.path + "-wal")
	logged := logErr == nil && log.Size() > 0
	isEmpty := version[0] == 0 // SQLite would delete a log beside such a file
	if isEmpty || !logged && version[0] != walVersion {
		return journaled, nil
	}
	_, indexErr := os.Stat(g.path + "-shm")
	switch {
	case logErr != nil && !errors.Is(logErr, fs.ErrNotExist):
		return 0, logErr
	case logErr == nil && indexErr == nil:
		return walInUse, nil
	case logged:
		return walCopied, nil
	}
	return walIdle, nil
}

// explain names a file beside the database that this user may not read. SQLite does not say which file it could not open.
func (g *guard) explain(err error) error {
	if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, errHotJournal) {
		return err
	}
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		file, openErr := os.Open(g.path + suffix)
		if errors.Is(openErr, fs.ErrPermission) {
			const fix = "that file is part of the database; let this user read it, or run as its owner"
			return fmt.Errorf("%w: %s", openErr, fix)
		}
		if openErr == nil {
			file.Close()
		}
	}
	return err
}
