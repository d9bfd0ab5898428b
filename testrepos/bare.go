package testrepos

import (
	"errors"
	"os"
	"path/filepath"
)

// bareConfig keeps a push from starting git gc in the background, where it would outlive a test.
const bareConfig = `[core]
	repositoryformatversion = 0
	bare = true
[receive]
	autogc = false
`

// NewBare makes an empty bare repository, without git. Its HEAD names gh-pages, so a clone checks that out.
func NewBare(dir string) error {
	for _, folder := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "config"), []byte(bareConfig), 0o666),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/gh-pages\n"), 0o666),
	)
}
