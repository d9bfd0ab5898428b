package conventions

import (
	"strings"
	"testing"
)

// layers has the product's packages from the top down. Each may import only from a lower layer, and from its own folder.
var layers = [][]string{
	{"cmd", "internal/conventions"},
	{"internal/job"},
	{"internal/audit", "internal/preview", "internal/upkeep", "internal/project", "testrepos"},
	{"produce", "gitlayout", "web"},
	{"internal/merge"},
	{"verify"},
	{"internal/ledger", "internal/timeline"},
	{"internal/publication", "internal/layout"},
	{"format"},
	{"internal/tool"},
}

// layerOf returns a package's layer, and the folder that puts it there; "" if none does.
func layerOf(pkg string) (depth int, folder string) {
	for depth, folders := range layers {
		for _, folder := range folders {
			if within(pkg, folder) {
				return depth, folder
			}
		}
	}
	return 0, ""
}

func TestImportsPointDown(t *testing.T) {
	for _, file := range sources(t) {
		if !file.isProduct() {
			continue
		}
		depth, folder := layerOf(file.folder())
		if folder == "" {
			t.Errorf("%s is in no layer", file.path)
		}
		for _, spec := range file.Imports {
			imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			importedDepth, _ := layerOf(imported)
			if isOurs && importedDepth <= depth && !within(imported, folder) {
				t.Errorf("%s may not import %s, which is not below it", file.path, imported)
			}
		}
	}
}

var (
	sql      = []string{"database/sql", "modernc.org/sqlite", "internal/tool/sqlconn"}
	git      = []string{"github.com/go-git", "internal/tool/gitwire"}
	trees    = []string{"internal/tool/gittree"}
	terminal = []string{"github.com/alecthomas/kong", "golang.org/x/term", "github.com/schollz/progressbar"}
	anyIO    = []string{"os", "io", "net/http"}
)

// forbidden returns what a package of the product knows nothing of.
func forbidden(pkg string) [][]string {
	switch {
	case pkg == "cmd/efgit":
		return [][]string{sql, git, {"internal/tool/forge", "os/exec"}}
	case pkg == "internal/project": // its keys are kong's flags
		return [][]string{sql}
	case within(pkg, "internal/job", "produce"):
		return [][]string{terminal, git}
	case within(pkg, "gitlayout", "internal/audit", "internal/preview", "internal/upkeep"):
		return [][]string{terminal, sql, {"produce"}}
	case pkg == "verify", within(pkg, "web", "internal/merge", "internal/ledger"):
		return [][]string{terminal, sql, git, trees}
	case within(pkg, "internal/publication", "internal/layout"):
		return [][]string{terminal, sql, git, trees, anyIO}
	case within(pkg, "format"):
		return [][]string{terminal, sql, git, trees, {"net/http"}}
	default:
		return [][]string{terminal}
	}
}

func TestAPackageImportsOnlyWhatItsJobNeeds(t *testing.T) {
	for _, file := range sources(t) {
		if !file.isProduct() {
			continue
		}
		for _, spec := range file.Imports {
			imported := strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module)
			for _, group := range forbidden(file.folder()) {
				if within(imported, group...) {
					t.Errorf("%s may not import %s", file.path, imported)
				}
			}
		}
	}
}
