package actionstest

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"strconv"
	"strings"
)

// A scope holds the contexts of expressions, by dotted name: "steps.fold.outcome".
// Every value is text, and "" stands for false and for null.
type scope map[string]string

// under returns the members of one context, such as "env.", without that prefix.
func (s scope) under(prefix string) map[string]string {
	members := map[string]string{}
	for name, value := range s {
		if member, ok := strings.CutPrefix(name, prefix); ok {
			members[member] = value
		}
	}
	return members
}

// with returns a copy of s that also has the members under a prefix.
func (s scope) with(prefix string, members map[string]string) scope {
	wider := maps.Clone(s)
	for name, value := range members {
		wider[prefix+name] = value
	}
	return wider
}

var (
	embedded = regexp.MustCompile(`\$\{\{(.*?)\}\}`)
	operand  = regexp.MustCompile(
		`'[^']*'|toJSON\(inputs\)|contains\(needs\.\*\.result, 'success'\)|[a-z][\w.-]*(\(\))?`,
	)
	status = regexp.MustCompile(`(always|cancelled)\(\)`)
)

func (s scope) expand(text string) string {
	return embedded.ReplaceAllStringFunc(text, func(e string) string { return s.evaluate(e[3 : len(e)-2]) })
}

func (s scope) expandAll(texts map[string]string) map[string]string {
	values := map[string]string{}
	for name, text := range texts {
		values[name] = s.expand(text)
	}
	return values
}

// allows evaluates an "if". One that asks for no status holds only while nothing has failed.
func (s scope) allows(condition string, failed bool) bool {
	if failed && !status.MatchString(condition) {
		return false
	}
	return condition == "" || s.evaluate(embedded.ReplaceAllString(condition, "$1")) != ""
}

// evaluate turns each operand into a Go string, which leaves an expression that Go can parse.
func (s scope) evaluate(expression string) string {
	tree, err := parser.ParseExpr(
		operand.ReplaceAllStringFunc(expression, func(name string) string { return strconv.Quote(s.value(name)) }),
	)
	if err != nil {
		panic(fmt.Sprintf("unsupported expression %q: %v", expression, err))
	}
	return reduce(tree)
}

func (s scope) value(name string) string {
	switch {
	case name[0] == '\'':
		return strings.Trim(name, "'")
	case name == "always()":
		return "true"
	case name == "toJSON(inputs)":
		text, _ := json.MarshalIndent(s.under("inputs."), "", "  ") // strings always encode
		return string(text)
	case strings.HasPrefix(name, "contains("):
		return truth(strings.Contains(fmt.Sprint(s.under("needs.")), ".result:success"))
	}
	return s[name]
}

func reduce(tree ast.Expr) string {
	switch e := tree.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value) // evaluate quoted it
		return text
	case *ast.UnaryExpr:
		return truth(reduce(e.X) == "")
	case *ast.BinaryExpr:
		x, y := reduce(e.X), reduce(e.Y)
		switch {
		case e.Op == token.EQL, e.Op == token.NEQ:
			return truth((x == y) == (e.Op == token.EQL))
		case (x == "") == (e.Op == token.LAND):
			return x
		}
		return y
	}
	panic(fmt.Sprintf("unsupported expression %T", tree))
}

func truth(b bool) string {
	if b {
		return "true"
	}
	return ""
}
