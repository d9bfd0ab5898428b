package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// What became of a file.
const (
	Written   = "written"
	Unchanged = "unchanged"
	Kept      = "kept" // it exists, and differs
)

// Write writes one of the plan's files unless something has its name, and returns what became of it.
func (p *Plan) Write(file File, dryRun bool) (outcome string, err error) {
	name := filepath.Join(p.root, file.Path)
	_, err = os.Lstat(name)
	switch {
	case err == nil:
		old, _ := os.ReadFile(name) // what cannot be read differs
		if strings.ReplaceAll(string(old), "\r\n", "\n") == file.Text {
			return Unchanged, nil
		}
		return Kept, nil
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	case dryRun:
		return Written, nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}
	return Written, os.WriteFile(name, []byte(file.Text), 0o666)
}
