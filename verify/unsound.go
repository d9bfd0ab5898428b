package verify

import (
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
)

// UnsoundBody is the reason of a refusal to pass on a body that a tab could not start from.
const UnsoundBody = "unsound-body"

// RefuseUnsound takes the result of checking a body. A fault or a missing file becomes
// a refusal that names the body. Nil, and a failure to read it, stay as they are.
func RefuseUnsound(body string, checked error) error {
	if format.Reason(checked) == "" && !errors.Is(checked, fs.ErrNotExist) {
		return checked
	}
	return format.Refuse(UnsoundBody, "%s is not sound: %s", body, format.Explain(checked).Problem).
		Suggest("`efgit verify` says more.")
}
