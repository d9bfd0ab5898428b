package produce

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// FileExists means that the file to write is there already, or has a -journal or -wal file beside it.
const FileExists = "file-exists"

// newFile returns the path that out names, if a database can be made there.
func newFile(out string) (string, error) {
	path := out
	if strings.HasPrefix(out, "file:") || strings.Contains(out, "://") {
		at, _ := sqlconn.Parse(out) // a malformed URL has no path
		path = at.Path
	}
	if path == "" || path == sqlconn.Memory {
		return "", format.Refuse(format.Usage, "--out needs the path of a file, or a file: URL")
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return "", format.Refuse(format.Usage, "%s is not a folder that the new database can go in", filepath.Dir(path))
	}
	return path, checkUnused(path)
}

// checkUnused refuses a path that is taken. SQLite would apply a journal or a log of an earlier file to the new one.
func checkUnused(path string) error {
	for _, name := range []string{path, path + "-journal", path + "-wal"} {
		if _, err := os.Lstat(name); err == nil {
			return fileExists(name)
		}
	}
	return nil
}

func fileExists(name string) error {
	return format.Refuse(FileExists, "%s exists, and efgit replaces no file", name).
		Suggest("Name another file, or move this one away.").With("path", name)
}

// createDatabase gives a database its name only once it is whole and on the disk, and returns its size.
// It begins a transaction, which fill commits.
func createDatabase(ctx context.Context, path string, fill func(*sqlconn.Writer) error) (size int64, err error) {
	const unwritten = "cannot write the new database: %w" // a rebuild also reads one
	partial := path + partialMark + rand.Text()[:8]
	file, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, fmt.Errorf(unwritten, err)
	}
	defer os.Remove(partial)
	defer file.Close()
	w, err := sqlconn.NewWriter(ctx, partial)
	if err != nil {
		return 0, fmt.Errorf(unwritten, err)
	}
	w.Exec(ctx, "BEGIN")
	fillErr := fill(w)
	writeErr := w.Close()
	if fillErr != nil && !errors.Is(fillErr, writeErr) {
		return 0, fillErr
	}
	info, err := file.Stat()
	if err := cmp.Or(writeErr, err, file.Sync(), file.Close()); err != nil {
		return 0, fmt.Errorf(unwritten, err)
	}
	if err := giveName(partial, path); err != nil {
		return 0, err
	}
	removePartials(path)
	return info.Size(), nil
}

const partialMark = ".partial-"

// giveName links, which unlike renaming cannot replace a file that has appeared meanwhile.
func giveName(partial, path string) error {
	if err := checkUnused(path); err != nil {
		return err
	}
	err := os.Link(partial, path)
	if errors.Is(err, fs.ErrExist) {
		return fileExists(path)
	}
	if err != nil {
		return os.Rename(partial, path) // some file systems have no links
	}
	return nil
}

// removePartials removes what killed runs left. Any run that is still writing one could only be refused now.
func removePartials(path string) {
	dir, prefix := filepath.Split(path + partialMark)
	entries, _ := os.ReadDir(dir + ".") // the new database is in place, whatever happens here
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), prefix); ok && len(suffix) == 8 {
			_ = os.Remove(dir + entry.Name())
		}
	}
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
