package conventions

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

const module = "github.com/efgit/efgit/"

// A source is a Go file of the module.
type source struct {
	*ast.File
	path   string // from the module's root, with slashes
	places *token.FileSet
}

func (s source) folder() string { return path.Dir(s.path) }

func (s source) place(node ast.Node) string { return s.places.Position(node.Pos()).String() }

// isProduct leaves out the tests and what only they use.
func (s source) isProduct() bool {
	return !strings.HasSuffix(s.path, "_test.go") && !within(s.folder(), "internal/testkit", "testrepos")
}

// within reports whether a package is one of the folders, or below one.
func within(pkg string, folders ...string) bool {
	for _, folder := range folders {
		if pkg == folder || strings.HasPrefix(pkg, folder+"/") {
			return true
		}
	}
	return false
}

func sources(t *testing.T) []source {
	t.Helper()
	root := os.DirFS(needs.Root(t))
	places := token.NewFileSet()
	var found []source
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(places, name, text, parser.SkipObjectResolution)
		found = append(found, source{file, name, places})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestAnIfOpensWithAStatementOnlyToDeclare(t *testing.T) {
	for _, file := range sources(t) {
		for node := range ast.Preorder(file.File) {
			statement, ok := node.(*ast.IfStmt)
			if !ok || statement.Init == nil {
				continue
			}
			opening, ok := statement.Init.(*ast.AssignStmt)
			if !ok || opening.Tok != token.DEFINE {
				t.Errorf("%s: put the statement on a line of its own, before the if", file.place(statement))
			}
		}
	}
}
