package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// UnsoundBody means that a body that would be passed on does not verify.
const UnsoundBody = "unsound-body"

// refuseUnsound takes the result of checking a body. A fault or a missing file becomes
// a refusal that names the body. Nil, and a failure to read it, stay as they are.
func refuseUnsound(body string, checked error) error {
	if !IsUnsound(checked) {
		return checked
	}
	return format.Refuse(UnsoundBody, "%s is not sound: %s", body, format.Explain(checked).Problem).
		Suggest("`efgit verify` says more.")
}

// IsUnsound reports whether the result of checking a body is a fault or a missing file, and not a failure to read it.
func IsUnsound(checked error) bool {
	return format.Reason(checked) != "" || errors.Is(checked, fs.ErrNotExist)
}

// CheckEntry refuses as [UnsoundBody] an entry whose body a tab could not start from.
func CheckEntry(ctx context.Context, site Site, e index.Entry, limits format.Limits) (err error) {
	if e.IsSeed {
		err = CheckSeed(ctx, site, e.Key, e.Seed, limits)
	} else {
		err = CheckSnapshot(ctx, site, e.Key, e.Snapshot, limits)
	}
	return refuseUnsound(fmt.Sprintf("%s, the body of %s,", e.Body(), e), err)
}
