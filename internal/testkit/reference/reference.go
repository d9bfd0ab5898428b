// Package reference reads from efgit's source what docs/reference.md lists: the reasons, the members of each
// command's JSON, and the Action's inputs and outputs. TestTheReferenceIsCurrent in cmd/efgit writes the page.
package reference

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Source is the product's code, with its types.
type Source struct {
	command *packages.Package
	all     []*packages.Package // the command, and each package of this module that it is built from
}

// Load reads the module in the folder root.
func Load(root string) (Source, error) {
	const needs = packages.NeedName | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes |
		packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Dir: root, Mode: needs}, "./...")
	if err != nil {
		return Source{}, err
	}
	var s Source
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return s, pkg.Errors[0]
		}
		if strings.HasSuffix(pkg.PkgPath, "/cmd/efgit") {
			s.command = pkg
		}
		if !strings.Contains(pkg.PkgPath, "/testkit") && !strings.Contains(pkg.PkgPath, "/testrepos") {
			s.all = append(s.all, pkg)
		}
	}
	return s, nil
}

var ownVariable = regexp.MustCompile(`^"(EFGIT_[A-Z_]*[A-Z])"$`)

// Variables returns the variables of efgit's own that the code names.
func (s Source) Variables() []string {
	var names []string
	for _, pkg := range s.all {
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && ownVariable.MatchString(literal.Value) {
					names = append(names, strings.Trim(literal.Value, `"`))
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func problem(pkg *packages.Package, at token.Pos, format string, args ...any) error {
	return fmt.Errorf("%s: %s", pkg.Fset.Position(at), fmt.Sprintf(format, args...))
}
