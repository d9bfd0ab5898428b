package testrepos

import (
	"errors"
	"os"
	"path/filepath"
)

// NewBare makes an empty bare repository, without git. Its HEAD names gh-pages, so a clone checks that out.
func NewBare(dir string) error {
	for _, folder := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	return errors.Join(
		os.WriteFile(
			filepath.Join(dir, "config"),
			[]byte("[core]\n\trepositoryformatversion = 0\n\tbare = true\n"),
			0o666,
		),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/gh-pages\n"), 0o666),
	)
}
