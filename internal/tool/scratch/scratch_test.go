package scratch_test

import (
	"io"
	"os"
	"runtime"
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
