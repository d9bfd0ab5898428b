package sqlconn

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	lib "modernc.org/sqlite/lib"
)

// Outside WAL mode any lock, however brief, can fail the commit of a writer that does not wait. So such a file is
// read without one, and what was read counts only if no writer touched the file meanwhile. It is read in place
// until a writer is first seen, and from a private copy after that.

func (l *local) openInPlace() (conn *handle, err error) {
	l.mark, err = l.guard.quietMark()
	if err != nil {
		return nil, err
	}
	return openHandle(l.guard.path, "immutable=1", lib.SQLITE_OPEN_READONLY)
}

// A mark tells the states of a file apart. Each commit changes the header. Pages that are written and then
// rolled back change only the time.
type mark struct {
	header     [24]byte // from the page size to the count of free pages, with the change counter
	size, time int64
}

const markedHeaderAt = 16

func (g *guard) mark() (m mark, err error) {
	if err := g.read(m.header[:], markedHeaderAt); err != nil {
		return m, err
	}
	m.size, err = g.size()
	// A file that has been removed can still be read.
	if info, err := os.Stat(g.path); err == nil {
		m.time = info.ModTime().UnixNano()
	}
	return m, err
}

// quietMark returns the mark of a file that is between two transactions.
func (g *guard) quietMark() (mark, error) {
	m, err := g.mark()
	if err != nil {
		return m, err
	}
	if m.header[readVersionAt-markedHeaderAt] == walVersion {
		return m, ErrBusy // it has just been put in WAL mode
	}
	return m, g.checkStill(m)
}

// checkStill fails if the file is being written, or has been since it had this mark.
// The mark comes last, because a transaction that has ended by then has changed it.
func (g *guard) checkStill(before mark) error {
	journal, err := g.hasLiveJournal()
	switch {
	case err != nil:
		return err
	case g.isReserved():
		return ErrBusy
	}
	now, err := g.mark()
	switch {
	case err != nil:
		return err
	case now != before:
		return ErrBusy
	case journal:
		return errHotJournal
	}
	return nil
}

// hasLiveJournal reports whether a journal holds a transaction that has not ended. The modes that keep
// their journal cut it to nothing, or put zeros at its start.
func (g *guard) hasLiveJournal() (bool, error) {
	journal, err := os.Open(g.path + "-journal")
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil && runtime.GOOS == "windows" {
		return true, nil // a file that is being deleted cannot be opened there
	}
	if err != nil {
		return false, err
	}
	defer journal.Close()
	var first [1]byte
	if _, err := journal.Read(first[:]); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	return first[0] != 0, nil
}
