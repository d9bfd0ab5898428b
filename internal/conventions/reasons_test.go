package conventions

import (
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// A use is an expression that the product gives as a reason.
type use struct {
	file source
	expr ast.Expr
}

// reasonUses finds what is passed to a parameter called reason, or put in a field called Reason.
func reasonUses(files []source) []use {
	positions := reasonParameters(files)
	var uses []use
	for _, file := range files {
		for node := range ast.Preorder(file.File) {
			for _, expr := range reasonsIn(file, node, positions) {
				uses = append(uses, use{file, expr})
			}
		}
	}
	return uses
}

func reasonsIn(file source, node ast.Node, positions map[string][]int) (reasons []ast.Expr) {
	switch node := node.(type) {
	case *ast.CallExpr:
		asMethod := file.Name.Name + "." + lastName(node.Fun)
		for _, position := range slices.Concat(positions[qualified(file, node.Fun)], positions[asMethod]) {
			if position < len(node.Args) {
				reasons = append(reasons, node.Args[position])
			}
		}
	case *ast.KeyValueExpr:
		if strings.EqualFold(lastName(node.Key), "reason") {
			reasons = append(reasons, node.Value)
		}
	case *ast.AssignStmt:
		for i, target := range node.Lhs {
			if strings.EqualFold(lastName(target), "reason") && len(node.Lhs) == len(node.Rhs) {
				reasons = append(reasons, node.Rhs[i])
			}
		}
	}
	return reasons
}

// reasonParameters returns the positions of the parameters called reason, by "package.function".
func reasonParameters(files []source) map[string][]int {
	positions := map[string][]int{}
	for _, file := range files {
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok {
				continue
			}
			var names []string
			for _, field := range function.Type.Params.List {
				for _, name := range field.Names {
					names = append(names, name.Name)
				}
			}
			if position := slices.Index(names, "reason"); position >= 0 {
				name := qualified(file, function.Name)
				positions[name] = append(positions[name], position)
			}
		}
	}
	return positions
}

func lastName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return ""
}

// qualified returns a name as "package.Name".
func qualified(file source, expr ast.Expr) string {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		return lastName(selector.X) + "." + selector.Sel.Name
	}
	return file.Name.Name + "." + lastName(expr)
}

var quotedWord = regexp.MustCompile(`^"[a-z][a-z0-9-]*"$`)

// word returns the value of a literal that is spelled as a reason is, such as "older-cut".
func word(expr ast.Expr) (string, bool) {
	literal, ok := expr.(*ast.BasicLit)
	if !ok || !quotedWord.MatchString(literal.Value) {
		return "", false
	}
	return strings.Trim(literal.Value, `"`), true
}

// constantBlocks returns the words of each const declaration, by "package.Name".
func constantBlocks(files []source) []map[string]string {
	var blocks []map[string]string
	for _, file := range files {
		for node := range ast.Preorder(file.File) {
			declaration, ok := node.(*ast.GenDecl)
			if !ok || declaration.Tok != token.CONST {
				continue
			}
			block := map[string]string{}
			for _, spec := range declaration.Specs {
				constant := spec.(*ast.ValueSpec)
				for i, expr := range constant.Values {
					if value, ok := word(expr); ok {
						block[qualified(file, constant.Names[i])] = value
					}
				}
			}
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func product(t *testing.T) []source {
	return slices.DeleteFunc(sources(t), func(file source) bool { return !file.isProduct() })
}

func TestEachReasonIsANamedConstant(t *testing.T) {
	for _, u := range reasonUses(product(t)) {
		if value, ok := word(u.expr); ok {
			t.Errorf("%s: make %q a named constant", u.file.place(u.expr), value)
		}
	}
}

// Reasons are declared together, so one that is seen in use brings in its whole declaration.
func TestTheManualHasEveryReason(t *testing.T) {
	files := product(t)
	used := map[string]bool{}
	for _, u := range reasonUses(files) {
		used[qualified(u.file, u.expr)] = true
	}
	manual := readManual(t)
	checked := 0
	for _, block := range constantBlocks(files) {
		holdsReasons := false
		for name := range block {
			holdsReasons = holdsReasons || used[name]
		}
		if !holdsReasons {
			continue
		}
		for name, reason := range block {
			checked++
			if !strings.Contains(manual, "`"+reason+"`") {
				t.Errorf("the manual lacks `%s`, which is %s", reason, name)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d reasons were found, so this test no longer sees how they are given", checked)
	}
}

func readManual(t *testing.T) string {
	pages, err := filepath.Glob(filepath.Join(needs.Root(t), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	var manual strings.Builder
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(content)
	}
	return manual.String()
}
