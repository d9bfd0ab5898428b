package sqlconn

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// Recover rolls back the transaction that a killed writer left in a file's journal, which a reader may not do.
// It is the one write that this package makes, so call it only on a database that is the caller's own.
func Recover(ctx context.Context, path string) error {
	if _, err := os.Stat(path + "-journal"); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(filepath.ToSlash(path))+"?mode=rw")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "SELECT count(*) FROM sqlite_master")
	return errors.Join(err, db.Close())
}
