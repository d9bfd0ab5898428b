package reference

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// Members returns the members of each kind of object that a command prints with --json.
// The command is named by its Go type, such as "publishCmd".
func (s Source) Members(command string) []string {
	receiver := types.NewPointer(s.command.Types.Scope().Lookup(command).Type())
	run, _, _ := types.LookupFieldOrMethod(receiver, true, s.command.Types, "Run")
	search := outputSearch{info: s.command.TypesInfo, unvisited: map[types.Object]*ast.FuncDecl{}}
	for _, file := range s.command.Syntax {
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				search.unvisited[search.info.Defs[function.Name]] = function
			}
		}
	}
	// What demo and action print through the commands that they run is not their own output.
	delete(search.unvisited, s.command.Types.Scope().Lookup("runIn"))
	search.visit(run)
	return search.objects
}

// An outputSearch follows the calls of a command to the values that it prints.
type outputSearch struct {
	info      *types.Info
	unvisited map[types.Object]*ast.FuncDecl
	objects   []string
}

func (s *outputSearch) visit(function types.Object) {
	declaration := s.unvisited[function]
	if declaration == nil {
		return
	}
	delete(s.unvisited, function)
	for node := range ast.Preorder(declaration.Body) {
		switch node := node.(type) {
		case *ast.CallExpr:
			s.call(node)
		case *ast.Ident:
			if called, ok := s.info.Uses[node].(*types.Func); ok {
				s.visit(called.Origin())
			}
		}
	}
}

// call knows the three functions of cmd/efgit that take a value to print.
func (s *outputSearch) call(call *ast.CallExpr) {
	switch name := lastName(call.Fun); name.String() {
	case "emit":
		s.value(call.Args[0])
	case "printLog":
		s.add(membersOf(s.info.Instances[name].TypeArgs.At(0), nil))
	case "reportEach":
		ast.Inspect(call.Args[2], func(node ast.Node) bool {
			if statement, ok := node.(*ast.ReturnStmt); ok {
				s.value(statement.Results[0])
			}
			_, isFunction := node.(*ast.FuncLit)
			return !isFunction || node == call.Args[2]
		})
	}
}

func (s *outputSearch) value(expr ast.Expr) {
	literal, isLiteral := expr.(*ast.CompositeLit)
	if _, isMap := s.info.TypeOf(expr).(*types.Map); !isLiteral || !isMap {
		s.add(membersOf(s.info.TypeOf(expr), nil))
		return
	}
	var members []string
	for _, element := range literal.Elts {
		pair := element.(*ast.KeyValueExpr)
		name := strings.Trim(types.ExprString(pair.Key), `"`)
		members = append(members, member(name, s.info.TypeOf(pair.Value), nil))
	}
	s.add(members)
}

func (s *outputSearch) add(members []string) {
	if object := strings.Join(members, ", "); object != "" && !slices.Contains(s.objects, object) {
		s.objects = append(s.objects, object)
	}
}

// member returns a member's name, with the members of its value in brackets.
func member(name string, value types.Type, within []types.Type) string {
	if strings.HasSuffix(value.String(), "/index.Snapshot") || strings.HasSuffix(value.String(), "/index.Seed") {
		return Code(name) + " (an entry)"
	}
	if inner := membersOf(value, within); len(inner) > 0 {
		return Code(name) + " (" + strings.Join(inner, ", ") + ")"
	}
	return Code(name)
}

// membersOf returns the members of an object, or of a list's objects. A type inside itself is not listed again.
func membersOf(t types.Type, within []types.Type) []string {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return membersOf(container.Elem(), within)
	}
	object, isObject := t.Underlying().(*types.Struct)
	if !isObject || slices.Contains(within, t) {
		return nil
	}
	within = append(slices.Clone(within), t)
	var members []string
	for i := range object.NumFields() {
		field := object.Field(i)
		name, _, _ := strings.Cut(reflect.StructTag(object.Tag(i)).Get("json"), ",")
		switch {
		case name == "" && field.Embedded():
			members = append(members, membersOf(field.Type(), within)...)
		case name == "" && field.Exported():
			members = append(members, member(field.Name(), field.Type(), within))
		case name != "" && name != "-":
			members = append(members, member(name, field.Type(), within))
		}
	}
	return withoutRepeats(members)
}

// withoutRepeats drops a member that hides an embedded one of the same name.
func withoutRepeats(members []string) (kept []string) {
	for _, m := range members {
		if !slices.Contains(kept, m) {
			kept = append(kept, m)
		}
	}
	return kept
}
