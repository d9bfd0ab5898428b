// Package unsound turns the faults of a body into the refusal of an act that would pass that body on.
package unsound

import (
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
)

// Reason is the reason of a refusal to pass on a body that a tab could not start from.
const Reason = "unsound-body"

// Refusal takes the result of checking a body. A fault or a missing file becomes
// a refusal that names the body. Nil, and a failure to read it, stay as they are.
func Refusal(body string, checked error) error {
	if format.Reason(checked) == "" && !errors.Is(checked, fs.ErrNotExist) {
		return checked
	}
	return format.Refuse(Reason, "%s is not sound: %s", body, format.Explain(checked).Problem).
		Suggest("`efgit verify` says more.")
}
