package scratch_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/tool/scratch"
)

func TestAnOpenFileHoldsItsBytesAndHasNoName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot unlink an open file")
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	file, err := scratch.New()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString("rows"); err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(io.NewSectionReader(file, 0, 10)); string(got) != "rows" {
		t.Errorf("read back %q", got)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a killed process would leave %v", left)
	}
}

func TestAMissingTemporaryFolderIsNoMissingFile(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	_, unlinked := scratch.New()
	_, named := scratch.Named()
	_, folder := scratch.Dir()
	for _, err := range []error{unlinked, named, folder} {
		if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
			t.Errorf("got %v, want an error that names the folder and is not fs.ErrNotExist", err)
		}
	}
}
