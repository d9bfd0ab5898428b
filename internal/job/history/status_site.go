package history

import (
	"cmp"
	"context"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

// SiteStatus is as much of a status as a directory or a served site can give: the entries, and what
// the ledger says of them. It reads each entry's body for its size, and warns of a file that it cannot read.
func SiteStatus(ctx context.Context, from *published.Publication, warn func(error)) (*Status, error) {
	site, err := from.Site("")
	if err != nil {
		return nil, err
	}
	ix, err := verify.ReadIndex(ctx, site, from.Limits)
	if err != nil {
		return nil, err
	}
	l, err := ledger.Salvage(ctx, site, from.Limits, warn)
	if err != nil {
		warn(err)
	}
	s := new(Status)
	err = s.list(l.State(ctx, ix.Entries()), func(body string) int64 {
		size, err := readSize(ctx, site, body, from.Limits)
		if err != nil {
			warn(err)
			return 0
		}
		return size
	})
	return s, cmp.Or(err, context.Cause(ctx))
}

func readSize(ctx context.Context, site verify.Site, body string, limits format.Limits) (int64, error) {
	r, err := site.Open(ctx, body)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return io.Copy(io.Discard, format.Cap(r, limits.OrDefault().Inflated, body, "--max-inflated-size"))
}
