package sqlconn

import (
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

// inWALMode takes the shared lock, which in that mode hinders no writer, and which every reader keeps.
func (l *local) inWALMode(statement func() error) error {
	if err := l.guard.lock(); err != nil {
		return err
	}
	defer func() {
		if l.conn == nil {
			l.guard.unlock()
		}
	}()
	if err := l.connect(); err != nil {
		return err
	}
	err := statement()
	if l.state.unshared() {
		if err := l.checkUnwritten(); err != nil {
			return err
		}
	}
	return err
}

// connect leaves a connection that suits the state of a file in WAL mode.
func (l *local) connect() error {
	now, err := l.guard.state()
	switch {
	case err != nil:
		return err
	case l.conn != nil && (now == l.state || l.keepsSnapshot()):
		return nil
	case l.conn != nil, now == journaled:
		return l.startOver()
	}
	l.file, err = os.Stat(l.guard.path)
	if err != nil {
		return err
	}
	if now.unshared() {
		// A write in the same tick of the system's clock as the last would leave the file's time as it is.
		time.Sleep(min(clockTick, clockTick-time.Since(l.file.ModTime())))
	}
	parameters, setUp := l.settingsFor(now)
	conn, err := openHandle(l.guard.path, parameters, lib.SQLITE_OPEN_READONLY)
	if err != nil {
		return err
	}
	keepLogOnClose(conn)
	return l.adopt(conn, now, setUp)
}

// startOver returns ErrBusy, so that the next try connects anew.
func (l *local) startOver() error {
	if err := l.disconnect(); err != nil {
		return err
	}
	return ErrBusy
}

// settingsFor returns the parameters of a connection's URI, and its first statements.
func (l *local) settingsFor(s state) (parameters string, statements []string) {
	switch {
	case s == walIdle:
		return "immutable=1", nil
	case s == walCopied:
		// In exclusive mode SQLite indexes the log in its own memory. With this VFS it takes no lock to do so.
		vfs := "unix-none"
		if runtime.GOOS == "windows" {
			vfs = "win32-none"
		}
		return "vfs=" + vfs, []string{"PRAGMA locking_mode = EXCLUSIVE"}
	case !l.hasConnected:
		// The files may be those of a writer that died, and stay as it left them.
		return "readonly_shm=1", nil
	}
	return "", nil
}

// keepLogOnClose stops a connection that takes itself for the last from deleting the log.
func keepLogOnClose(conn *handle) {
	arguments := libc.NewVaList(int32(1), uintptr(0))
	defer libc.Xfree(conn.tls, arguments)
	lib.Xsqlite3_db_config(conn.tls, conn.db, lib.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, arguments)
}

// keepsSnapshot reports whether a transaction may go on although a writer has started. That writer adds to its log,
// and the file stays as the transaction saw it until a checkpoint. Only the file's time shows one, and not on
// Windows, which sets it late, nor on a file system that keeps whole seconds.
func (l *local) keepsSnapshot() bool {
	return l.state.unshared() && l.inTransaction && runtime.GOOS != "windows" && l.file.ModTime().Nanosecond() != 0
}

// checkUnwritten follows a statement that no writer knew of. If one may have changed the file, the statement is run
// again on a connection that writers know of. A transaction then sees newer rows, as separate statements would.
func (l *local) checkUnwritten() error {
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
		return l.startOver()
	}
	return nil
}
