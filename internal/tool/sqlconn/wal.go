package sqlconn

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

const clockTick = 20 * time.Millisecond // more than the step of the clock that stamps files

var errHiddenWriter = errors.New("it is being written to, and its -wal and -shm files are not beside it: " +
	"mount or link its whole folder, and not the file alone")

// openInWALMode takes the shared lock, which in that mode hinders no writer, and which every reader keeps.
func (l *local) openInWALMode() (conn *handle, err error) {
	if err := l.guard.lock(); err != nil {
		return nil, err
	}
	if now, err := l.guard.state(); err != nil || now != l.state {
		return nil, cmp.Or(err, ErrBusy)
	}
	l.file, err = os.Stat(l.guard.path)
	if err != nil {
		return nil, err
	}
	if l.state.unshared() {
		// A write in the same tick of the system's clock as the last would leave the file's time as it is.
		time.Sleep(min(clockTick, clockTick-time.Since(l.file.ModTime())))
	}
	conn, err = openHandle(l.guard.path, l.walParameters(), lib.SQLITE_OPEN_READONLY)
	if err != nil {
		return nil, err
	}
	// A connection that takes itself for the last would delete the log.
	arguments := libc.NewVaList(int32(1), uintptr(0))
	defer libc.Xfree(conn.tls, arguments)
	lib.Xsqlite3_db_config(conn.tls, conn.db, lib.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, arguments)
	return conn, nil
}

// walParameters are those of a connection's URI.
func (l *local) walParameters() string {
	switch {
	case l.state == walIdle:
		return "immutable=1"
	case l.state == walCopied && runtime.GOOS == "windows":
		return "vfs=win32-none"
	case l.state == walCopied:
		return "vfs=unix-none" // which takes no lock to index the log
	case !l.hasConnected:
		return "readonly_shm=1" // the files may be those of a writer that died, and stay as it left them
	}
	return ""
}

// keepsSnapshot reports whether a transaction may go on although a writer has started. That writer adds to its log,
// and the file stays as the transaction saw it until a checkpoint. Only the file's time shows one, and not on
// Windows, which sets it late, nor on a file system that keeps whole seconds.
func (l *local) keepsSnapshot() bool {
	return l.state.unshared() && l.inTransaction && runtime.GOOS != "windows" && l.file.ModTime().Nanosecond() != 0
}

// checkUnshared follows a statement that no writer knew of. If one may have changed the file, the statement is run
// again on a connection that writers know of. A transaction then sees newer rows, as separate statements would.
func (l *local) checkUnshared() error {
	// The file comes first, because a writer makes the two files beside it before it changes anything.
	file, statErr := os.Stat(l.guard.path)
	written := statErr == nil && os.SameFile(file, l.file) && !file.ModTime().Equal(l.file.ModTime())
	now, err := l.guard.state()
	switch {
	case err != nil:
		return err
	case now == l.state && written:
		return errHiddenWriter
	case now != l.state && (written || !l.keepsSnapshot()):
		return ErrBusy
	}
	return nil
}
