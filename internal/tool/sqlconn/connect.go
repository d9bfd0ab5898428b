package sqlconn

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

const (
	clockTick     = 20 * time.Millisecond // more than the step of the clock that stamps files
	walHeaderSize = 32
)

var errHiddenWriter = errors.New("it is being written to, and its -wal and -shm files are not beside it: " +
	"mount or link its whole folder, and not the file alone")

// guarded runs one statement. It returns errBusy if the statement must be run again.
func (l *local) guarded(statement func() error) error {
	if l.guard == nil {
		return statement()
	}
	if err := l.guard.lock(); err != nil {
		return err
	}
	defer func() {
		// In WAL mode the lock hinders no writer, and every reader keeps it.
		if l.conn == nil || l.state == journaled || l.state == empty {
			l.guard.unlock()
		}
	}()
	if err := l.connect(); err != nil {
		return l.guard.explain(err)
	}
	err := statement()
	if l.state.unshared() {
		if err := l.checkUnwritten(); err != nil {
			return err
		}
	}
	return l.guard.explain(err)
}

// connect leaves a connection that suits the file's state.
func (l *local) connect() error {
	now, err := l.guard.state()
	switch {
	case err != nil:
		return err
	case l.conn != nil && (now == l.state || l.keepsSnapshot()):
		return nil
	case l.conn != nil:
		return l.disconnect()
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
	for _, sql := range slices.Concat(setUp, l.restore) {
		if err := conn.run(sql, nil, nil); err != nil {
			return errors.Join(err, conn.close())
		}
	}
	l.conn, l.state = conn, now
	l.connections++
	return nil
}

// disconnect returns errBusy, so that the next try takes the lock anew: closing a lockless connection has dropped it.
func (l *local) disconnect() error {
	err := l.conn.close()
	l.conn = nil
	if err != nil {
		return err
	}
	return errBusy
}

// settingsFor returns the parameters of a connection's URI, and its first statements.
func (l *local) settingsFor(s state) (parameters string, statements []string) {
	switch {
	case s == empty, s == walIdle:
		return "immutable=1", nil
	case s == walCopied:
		// In exclusive mode SQLite indexes the log in its own memory. With this VFS it takes no lock to do so.
		vfs := "unix-none"
		if runtime.GOOS == "windows" {
			vfs = "win32-none"
		}
		return "vfs=" + vfs, []string{"PRAGMA locking_mode = EXCLUSIVE"}
	case s == walInUse && l.connections == 0:
		// The files may be those of a writer that died, and stay as it left them.
		return "readonly_shm=1", nil
	}
	return "", nil
}

// ofTheFile replaces the two pragmas whose answers would describe the connection, and not the file.
func (l *local) ofTheFile(sql string) string {
	switch {
	case sql == "PRAGMA journal_mode" && l.state == walIdle:
		return "SELECT 'wal'" // an immutable connection says "delete" of every file
	case sql != "PRAGMA data_version" || l.guard == nil:
		return sql
	}
	// With an empty log and an index that it may not write, SQLite reports a change at each statement.
	log, logErr := os.Stat(l.guard.path + "-wal")
	file, fileErr := os.Stat(l.guard.path)
	if l.state == walInUse && logErr == nil && fileErr == nil && log.Size() <= walHeaderSize {
		return fmt.Sprintf("SELECT %d", file.ModTime().UnixNano())
	}
	// Each connection counts from the same number.
	return fmt.Sprintf("SELECT data_version + (%d << 32) FROM pragma_data_version", l.connections)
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
	return l.state.unshared() && slices.ContainsFunc(l.restore, isBegin) &&
		runtime.GOOS != "windows" && l.file.ModTime().Nanosecond() != 0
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
		return l.disconnect()
	}
	return nil
}
