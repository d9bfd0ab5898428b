package sqlconn

import (
	"context"

	lib "modernc.org/sqlite/lib"
)

// A Writer fills a file that nothing else has open. It keeps no journal and does not sync, so after
// any failure the file is to be thrown away. It is for one goroutine at a time.
type Writer struct{ conn *handle }

// NewWriter opens an empty file, which must exist.
func NewWriter(path string) (*Writer, error) {
	conn, err := openHandle(path, "", lib.SQLITE_OPEN_READWRITE)
	if err != nil {
		return nil, err
	}
	// The cache also bounds the memory in which an index is sorted.
	for _, sql := range []string{"PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", "PRAGMA cache_size = -8000"} {
		if err := conn.run(sql, nil, nil); err != nil {
			_ = conn.close() // the first failure says more
			return nil, err
		}
	}
	return &Writer{conn}, nil
}

// Exec runs the first statement of sql, which may take long.
func (w *Writer) Exec(ctx context.Context, sql string, args ...Value) error {
	return w.conn.interruptible(ctx, func() error { return w.conn.run(sql, args, nil) })
}

// Insert runs a statement that is too short to need cancelling.
func (w *Writer) Insert(sql string, row ...Value) error {
	return w.conn.run(sql, row, nil)
}

// Close closes the file. It does not commit.
func (w *Writer) Close() error { return w.conn.close() }
