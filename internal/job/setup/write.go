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

// A File is efgit.toml or a workflow.
type File struct {
	Path    string `json:"path"` // relative to the root of the code's repository
	Text    string `json:"-"`    // "" for a workflow that the project does not need
	Outcome string `json:"outcome"`
	Diff    string `json:"diff,omitempty"` // from a file that was kept to what init would write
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

// update brings a file up to date, unless that would lose an edit. It gives no outcome to one that is rightly absent.
func (c clone) update(f *File, dryRun bool) error {
	name := filepath.Join(c.root, f.Path)
	info, err := os.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	old, wanted := plainLines(c.read(f.Path)), plainLines(f.Text)
	// The project file's new text holds the user's edits already.
	isOurs := isUnedited(old) || f.Path == project.FileName
	switch {
	case info == nil && wanted == "":
		return nil
	case info == nil:
		f.Outcome = Written
	case old == wanted:
		f.Outcome = Unchanged
	case !isOurs || !info.Mode().IsRegular():
		f.Outcome, f.Diff = Kept, string(diff.Diff(f.Path, []byte(old), "init", []byte(wanted)))
	case wanted == "":
		f.Outcome = Removed
	default:
		f.Outcome = Updated
	}
	if dryRun || f.Outcome == Unchanged || f.Outcome == Kept {
		return nil
	}
	if f.Outcome == Removed {
		return os.Remove(name)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(f.Text), 0o666)
}

// plainLines undoes what git and editors do to a file on Windows.
func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}
