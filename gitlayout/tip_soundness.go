package gitlayout

import (
	"context"
	"fmt"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

// checkBody refuses an entry whose body a tab could not start from.
func (t *Tip) checkBody(ctx context.Context, preview string, e entry) (err error) {
	if e.slot.seed {
		err = verify.CheckSeed(ctx, t.Site(preview), e.slot.digest, e.seed, t.b.options.Limits)
	} else {
		err = verify.CheckSnapshot(ctx, t.Site(preview), e.slot.digest, e.snapshot, t.b.options.Limits)
	}
	return verify.RefuseUnsound(fmt.Sprintf("at commit %s the body of %s", format.Short(t.Commit()), e.slot), err)
}

// hashesToName reads a body. Its error is for a failure to fetch it; bad content is merely false.
func (b *Branch) hashesToName(ctx context.Context, body stored) (bool, error) {
	err := verify.CheckName(ctx, blobSite{b, body}, body.path, b.options.Limits)
	if format.Reason(err) != "" {
		return false, nil
	}
	return err == nil, err
}

// A blobSite has one file, in no commit in particular.
type blobSite struct {
	b    *Branch
	file stored
}

func (s blobSite) Open(ctx context.Context, _ string) (io.ReadCloser, error) {
	r, _, err := s.b.repo.Blob(ctx, s.file.blob)
	return r, err
}
