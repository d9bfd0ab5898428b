// Package refusal has the one type of a check that failed before anything was written.
// The tools refuse with it here, and everything above them through package format.
package refusal

import "fmt"

// The reasons that the tools share with the rest.
const (
	// Usage means that a flag, a variable or efgit.toml is wrong.
	Usage = "usage"
	// TooLarge means that a row, an event, a body or an index passes one of the limits.
	TooLarge = "too-large"
)

// A Refusal is a check that failed before anything was written.
type Refusal struct {
	Reason  string         // stable, such as "older-cut"
	Problem string         // what is wrong, naming both values
	Fix     string         // what to do next
	Values  map[string]any // the values that Problem names, for programs
}

// New returns a refusal whose problem is formatted as by fmt.Sprintf.
func New(reason, problem string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Problem: fmt.Sprintf(problem, args...)}
}

// Suggest sets the fix, formatted as by fmt.Sprintf, and returns r.
func (r *Refusal) Suggest(fix string, args ...any) *Refusal {
	r.Fix = fmt.Sprintf(fix, args...)
	return r
}

// With records one value under a camelCase name, and returns r.
func (r *Refusal) With(name string, value any) *Refusal {
	if r.Values == nil {
		r.Values = map[string]any{}
	}
	r.Values[name] = value
	return r
}

func (r *Refusal) Error() string {
	return r.Reason + ": " + r.Problem
}
