package setup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/efgit/efgit/internal/project"
)

// What became of a file.
const (
	Written   = "written"
	Updated   = "updated"
	Removed   = "removed"
	Unchanged = "unchanged"
	Kept      = "kept" // someone else has written or edited it
)

// A Change says what became of a file.
type Change struct {
	Outcome string
	Diff    string // from a file that was kept to what init would write
}

// stamp puts a checksum on a workflow's first line, by which a later init knows that nobody has edited it.
func stamp(text string) string {
	const line = "# Made from efgit.toml by efgit init, which keeps this file up to date until you edit it. %.8x\n"
	return fmt.Sprintf(line, sha256.Sum256([]byte(text))) + text
}

func isUnedited(workflow string) bool {
	_, text, _ := strings.Cut(workflow, "\n")
	return stamp(text) == workflow
}

// Write brings one of the plan's files up to date, unless that would lose an edit.
func (p *Plan) Write(file File, dryRun bool) (Change, error) {
	name := filepath.Join(p.root, file.Path)
	change, err := changeOf(name, file)
	if err != nil || dryRun {
		return change, err
	}
	switch change.Outcome {
	case Removed:
		err = os.Remove(name)
	case Written, Updated:
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return change, err
		}
		err = os.WriteFile(name, []byte(file.Text), 0o666)
	}
	return change, err
}

func changeOf(name string, file File) (Change, error) {
	info, err := os.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Change{Outcome: Written}, nil
	}
	if err != nil {
		return Change{}, err
	}
	content, _ := os.ReadFile(name) // what cannot be read differs
	old, wanted := plainLines(string(content)), plainLines(file.Text)
	// The project file's new text holds the user's edits already.
	mayReplace := info.Mode().IsRegular() && (isUnedited(old) || file.Path == project.FileName)
	switch {
	case old == wanted:
		return Change{Outcome: Unchanged}, nil
	case mayReplace && wanted == "":
		return Change{Outcome: Removed}, nil
	case mayReplace:
		return Change{Outcome: Updated}, nil
	}
	return Change{Outcome: Kept, Diff: string(diff.Diff(file.Path, []byte(old), "init", []byte(wanted)))}, nil
}

// plainLines undoes what git and editors do to a file on Windows.
func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}
