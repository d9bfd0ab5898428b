package export

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
)

// FillOrUndo calls fill once dir is an empty folder, and refuses one that holds anything.
// If fill fails it removes what was written, since a later step might deploy a part of a site.
func FillOrUndo(dir string, fill func() error) error {
	there, err := os.ReadDir(dir)
	existed := !errors.Is(err, fs.ErrNotExist)
	if err != nil && existed {
		return err
	}
	if len(there) > 0 {
		return format.Refuse(NotEmpty, "%s is not empty: it has %s", dir, there[0].Name()).
			Suggest("Remove it, or name another folder.")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	err = fill()
	if err == nil {
		return nil
	}
	written, _ := os.ReadDir(dir)
	for _, entry := range written {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	if !existed {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

// CreateFile makes a file and its folders. It never replaces a file, or follows a link of that name.
func CreateFile(name string, content io.Reader) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(file, content)
	return size, errors.Join(err, file.Close())
}
