// Package failure has the one type of an error that has a stable reason and advice, and is no refusal.
package failure

import (
	"errors"
	"fmt"
	"time"
)

// A Failure is work that did not succeed, such as a request to a host.
type Failure struct {
	Reason  string        // stable, such as "unreachable"
	Fix     string        // what to do next
	Passing bool          // another try may succeed
	Wait    time.Duration // before that try, if the host named a time

	problem error
}

// New returns a failure whose problem is formatted as by fmt.Errorf.
func New(reason, problem string, args ...any) *Failure {
	return &Failure{Reason: reason, problem: fmt.Errorf(problem, args...)}
}

// Suggest sets the fix, formatted as by fmt.Sprintf, and returns f.
func (f *Failure) Suggest(fix string, args ...any) *Failure {
	f.Fix = fmt.Sprintf(fix, args...)
	return f
}

// MayPass says that another try may succeed, and returns f.
func (f *Failure) MayPass() *Failure {
	f.Passing = true
	return f
}

func (f *Failure) Error() string { return f.problem.Error() }
func (f *Failure) Unwrap() error { return f.problem }

// Reason returns the reason of the failure that err is or wraps, or "".
func Reason(err error) string {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Reason
	}
	return ""
}
