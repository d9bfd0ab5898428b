package verify

import (
	"context"
	"errors"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// UnsoundBody means that a body that would be passed on does not verify.
const UnsoundBody = "unsound-body"

// IsUnsound reports whether the result of checking a body is a fault or a missing file, and not a failure to read it.
func IsUnsound(checked error) bool {
	return format.Reason(checked) != "" || errors.Is(checked, fs.ErrNotExist)
}

// CheckEntry refuses as [UnsoundBody] an entry whose body a tab could not start from.
func CheckEntry(ctx context.Context, site Site, e index.Entry, limits format.Limits) (err error) {
	if e.IsSeed {
		_, err = checkSeed(ctx, site, e.Key, e.Seed, limits)
	} else {
		_, err = checkSnapshot(ctx, site, e.Key, e.Snapshot, limits)
	}
	if !IsUnsound(err) {
		return err
	}
	const problem = "%s, the body of %s, is not sound: %s"
	return format.Refuse(UnsoundBody, problem, e.Body(), e, format.Explain(err).Problem).
		Suggest("`efgit verify` says more.")
}
