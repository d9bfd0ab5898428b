package reference

import (
	"errors"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

var (
	spelledAsReason = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	// opening is what a doc comment has before the meaning.
	opening = regexp.MustCompile(`^\w+ (means that|says that|is the reason (of|for)) `)
)

// Reasons returns the table of every reason, with the meaning that its constant's doc comment gives.
// It is an error for a reason to be no named constant, or to have no such comment.
func (s Source) Reasons() (string, error) {
	used, err := s.usedReasons()
	problems := []error{err}
	meanings := map[string][]string{}
	for _, pkg := range s.all {
		for _, declaration := range reasonDeclarations(pkg, used) {
			for _, spec := range declaration.Specs {
				reason, meaning, err := describe(pkg, declaration, spec.(*ast.ValueSpec))
				problems = append(problems, err)
				if reason != "" && !slices.Contains(meanings[reason], meaning) {
					meanings[reason] = append(meanings[reason], meaning)
				}
			}
		}
	}
	rows := [][]string{{"reason", "meaning"}}
	for _, reason := range slices.Sorted(maps.Keys(meanings)) {
		slices.Sort(meanings[reason])
		rows = append(rows, []string{Code(reason), strings.Join(meanings[reason], "<br>")})
	}
	return Table(rows), errors.Join(problems...)
}

// describe returns a constant's reason and its meaning. A second name for another constant has neither.
func describe(pkg *packages.Package, in *ast.GenDecl, spec *ast.ValueSpec) (reason, meaning string, err error) {
	if len(spec.Values) == 0 {
		return "", "", nil
	}
	reason, isReason := literalReason(pkg, spec.Values[0])
	if !isReason {
		return "", "", nil
	}
	doc := spec.Doc
	if !in.Lparen.IsValid() {
		doc = in.Doc
	}
	// Further paragraphs are for those who read the code.
	paragraph, _, _ := strings.Cut(doc.Text(), "\n\n")
	text := Prose(paragraph)
	if !opening.MatchString(text) {
		const advice = `tell users of %q in a doc comment that starts "%s means that"`
		return "", "", problem(pkg, spec.Pos(), advice, reason, spec.Names[0])
	}
	return reason, capitalized(opening.ReplaceAllString(text, "")), nil
}

func capitalized(text string) string {
	if strings.HasPrefix(text, "efgit") || strings.HasPrefix(text, "etherfold") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// literalReason returns the value of a literal such as "older-cut".
func literalReason(pkg *packages.Package, expr ast.Expr) (string, bool) {
	literal, isLiteral := expr.(*ast.BasicLit)
	if !isLiteral || literal.Kind != token.STRING {
		return "", false
	}
	value := constant.StringVal(pkg.TypesInfo.Types[expr].Value)
	return value, spelledAsReason.MatchString(value)
}

var ofReasons = regexp.MustCompile(`^The (stable )?reasons |^\w+ (is the reason|means that) `)

// reasonDeclarations returns the const declarations that say that they hold reasons, or of which one is used so.
func reasonDeclarations(pkg *packages.Package, used map[string]bool) []*ast.GenDecl {
	isUsed := func(spec ast.Spec) bool { return used[pkg.PkgPath+"."+spec.(*ast.ValueSpec).Names[0].Name] }
	var found []*ast.GenDecl
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			declaration, ok := node.(*ast.GenDecl)
			if !ok || declaration.Tok != token.CONST {
				continue
			}
			if ofReasons.MatchString(declaration.Doc.Text()) || slices.ContainsFunc(declaration.Specs, isUsed) {
				found = append(found, declaration)
			}
		}
	}
	return found
}

// usedReasons returns the constants that the code gives as a reason, by "path.Name".
func (s Source) usedReasons() (map[string]bool, error) {
	used := map[string]bool{}
	var problems []error
	for _, pkg := range s.all {
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				for _, expr := range reasonsIn(pkg, node) {
					if reason, ok := literalReason(pkg, expr); ok {
						problems = append(problems, problem(pkg, expr.Pos(), "make %q a named constant", reason))
					}
					if c, ok := pkg.TypesInfo.Uses[lastName(expr)].(*types.Const); ok && c.Pkg() != nil {
						used[c.Pkg().Path()+"."+c.Name()] = true
					}
				}
			}
		}
	}
	return used, errors.Join(problems...)
}

// reasonsIn returns what a node passes to a parameter, or puts in a field or a variable, that is called reason.
func reasonsIn(pkg *packages.Package, node ast.Node) (reasons []ast.Expr) {
	isCalledReason := func(expr ast.Expr) bool { return strings.EqualFold(lastName(expr).String(), "reason") }
	switch node := node.(type) {
	case *ast.CallExpr:
		function, _ := pkg.TypesInfo.TypeOf(node.Fun).(*types.Signature)
		for i := 0; function != nil && i < min(function.Params().Len(), len(node.Args)); i++ {
			if function.Params().At(i).Name() == "reason" {
				reasons = append(reasons, node.Args[i])
			}
		}
	case *ast.KeyValueExpr:
		if isCalledReason(node.Key) {
			reasons = append(reasons, node.Value)
		}
	case *ast.AssignStmt:
		for i, target := range node.Lhs {
			if isCalledReason(target) && len(node.Lhs) == len(node.Rhs) {
				reasons = append(reasons, node.Rhs[i])
			}
		}
	}
	return reasons
}

// lastName returns the b of b or a.b, and nil for any other expression.
func lastName(expr ast.Expr) *ast.Ident {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		return expr.Sel
	}
	return nil
}
