package conventions

import (
	"strings"
	"testing"
)

var (
	sql      = []string{"database/sql", "modernc.org/sqlite", "internal/tool/sqlconn"}
	git      = []string{"github.com/go-git", "internal/tool/gitwire"}
	terminal = []string{"github.com/alecthomas/kong", "golang.org/x/term", "github.com/schollz/progressbar"}
	writers  = []string{"produce", "gitlayout"}
	jobs     = []string{"internal/job"}
)

// forbidden returns what a package of the product may not import.
func forbidden(pkg string) [][]string {
	switch {
	case pkg == "cmd/efgit":
		return [][]string{sql, git, {"internal/tool/forge", "os/exec"}}
	case within(pkg, "internal/job"):
		return [][]string{terminal, git}
	case within(pkg, "format"):
		return [][]string{terminal, jobs, writers, sql, git, {"verify", "net/http"}}
	case pkg == "produce":
		return [][]string{terminal, jobs, git, {"gitlayout"}}
	case pkg == "gitlayout":
		return [][]string{terminal, jobs, sql, {"produce"}}
	case pkg == "verify", pkg == "web":
		return [][]string{terminal, jobs, writers, sql, git}
	case pkg == "internal/layout":
		return [][]string{terminal, jobs, writers, sql, git, {"verify", "web", "os", "io", "net/http"}}
	default:
		return [][]string{terminal, jobs, writers, {"verify", "web"}}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	for _, file := range sources(t) {
		if !file.isProduct() {
			continue
		}
		for _, spec := range file.Imports {
			imported := strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if within(imported, "internal/testkit") {
				t.Errorf("%s imports %s, which is for tests", file.path, imported)
			}
			for _, group := range forbidden(file.folder()) {
				if within(imported, group...) {
					t.Errorf("%s may not import %s", file.path, imported)
				}
			}
		}
	}
}
