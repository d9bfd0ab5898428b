package verify

import (
	"context"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// A spool is a seed's bytes in a temporary file. A seed is read in several passes, and
// all must see the same bytes, whatever a host would answer to a second request.
type spool struct {
	Body
	file *scratch.File
}

// spoolOf copies a body as it is. With htmlIsMissing, a page from a host counts as a missing file.
func spoolOf(ctx context.Context, body Body, limits format.Limits, htmlIsMissing bool) (*spool, error) {
	r, err := body.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	source := io.Reader(r)
	if htmlIsMissing {
		source, err = sniff(r, "the body")
		if err != nil {
			return nil, err
		}
	}
	file, err := scratch.New()
	if err != nil {
		return nil, err
	}
	s := &spool{body, file}
	size, err := io.Copy(s.file, format.Cap(source, limits.OrDefault().Inflated, "the body", "--max-inflated-size"))
	if err != nil {
		s.close()
		return nil, err
	}
	s.Open = func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(s.file, 0, size)), nil
	}
	return s, nil
}

func (s *spool) close() {
	_ = s.file.Close() // it is only a copy
}

// head makes the first pass, which also checks the hash.
func (s *spool) head(ctx context.Context, limits format.Limits) (head *seed.Head, err error) {
	err = s.read(ctx, limits, func(r io.Reader) (err error) {
		head, err = seed.ReadHead(r, limits)
		return err
	})
	return head, err
}

// again makes a later pass.
func (s *spool) again(ctx context.Context, limits format.Limits, use func(io.Reader, format.Limits) error) error {
	return Body{Open: s.Open}.read(ctx, limits, func(r io.Reader) error { return use(r, limits) })
}
