// Package scratch makes temporary files that a killed process does not leave behind.
package scratch

import (
	"errors"
	"fmt"
	"os"
)

// A File is a temporary file that Close removes.
type File struct {
	*os.File
	hasName bool
}

// New creates a file in the system's temporary folder, and unlinks it at once.
// Windows cannot unlink an open file, so there it keeps its name until Close.
func New() (*File, error) {
	file, err := Named()
	if err != nil {
		return nil, err
	}
	return &File{File: file, hasName: os.Remove(file.Name()) != nil}, nil
}

// Close closes the file and frees its space.
func (f *File) Close() error {
	err := f.File.Close()
	if f.hasName {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return err
}

// Named creates a temporary file that keeps its name. The caller removes it.
func Named() (*os.File, error) {
	file, err := os.CreateTemp("", "efgit-")
	return file, explain(err)
}

// Dir creates a temporary folder. The caller removes it.
func Dir() (string, error) {
	dir, err := os.MkdirTemp("", "efgit-")
	return dir, explain(err)
}

// explain wraps nothing. A missing temporary folder would be fs.ErrNotExist, which callers take for a missing body.
func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the temporary folder, which TMPDIR names: %s", err.Error())
}
