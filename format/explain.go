package format

import (
	"errors"

	"github.com/efgit/efgit/internal/tool/failure"
)

// Unexplained means that a failure has no reason of its own. The message names the cause.
const Unexplained = "error"

// An Explanation is what the command line prints about an error.
type Explanation struct {
	// Refused is true if a check failed before anything was written.
	// It is false for a failure, such as one of the network or of a host's policy.
	Refused bool
	Reason  string         // stable, such as "older-cut"
	Problem string         // what is wrong
	Fix     string         // what to do next; may be empty
	Values  map[string]any // the values that Problem names; may be nil
}

// Explain returns the reason, the problem and the fix of any error that efgit's packages return.
func Explain(err error) Explanation {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return Explanation{Refused: true, Reason: r.Reason, Problem: r.Problem, Fix: r.Fix, Values: r.Values}
	}
	explanation := Explanation{Reason: Unexplained, Problem: err.Error()}
	if f, ok := errors.AsType[*failure.Failure](err); ok {
		explanation.Reason, explanation.Fix = f.Reason, f.Fix
	}
	return explanation
}

// A Warning is something that the operator should know, and that does not stop a run.
type Warning struct {
	Reason  string `json:"reason"` // stable, such as "not-compared"
	Message string `json:"message"`
}

func (w Warning) String() string { return w.Reason + ": " + w.Message }
