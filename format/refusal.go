package format

import (
	"errors"

	"github.com/efgit/efgit/internal/tool/refusal"
)

// Usage means that a flag, a variable or efgit.toml is wrong.
const Usage = refusal.Usage

// A Refusal is a check that failed before anything was written. [Explain] gives its reason, problem, fix and values.
type Refusal = refusal.Refusal

// Refuse returns a refusal whose problem is formatted as by fmt.Sprintf. Its method Suggest sets the fix.
func Refuse(reason, problem string, args ...any) *Refusal {
	return refusal.New(reason, problem, args...)
}

// Reason returns the reason of the refusal that err is or wraps, or "".
func Reason(err error) string {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Reason
	}
	return ""
}
