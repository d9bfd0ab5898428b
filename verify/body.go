package verify

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// HashMismatch means that a body's content is not what its name or its entry says.
const HashMismatch = "hash-mismatch"

// A Body is a snapshot or a seed, gzipped or not. Open may be called more than once.
type Body struct {
	Open        func(context.Context) (io.ReadCloser, error)
	ContentHash string // what it must hash to, or "" if that is not known
}

// BodyOf returns the body that an entry names.
func BodyOf(site Site, path, contentHash string) Body {
	return Body{func(ctx context.Context) (io.ReadCloser, error) { return site.Open(ctx, path) }, contentHash}
}

// IsUnsound reports whether the result of checking a body is a fault or a missing file, and not a failure to read it.
func IsUnsound(checked error) bool {
	return format.Reason(checked) != "" || errors.Is(checked, fs.ErrNotExist)
}

// read gives use the body's content, and then checks its hash.
func (b Body) read(ctx context.Context, limits format.Limits, use func(*content) error) error {
	file, err := b.Open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	c := inflate(ctx, file, limits)
	return c.finish(b.ContentHash, use(c))
}

// check checks the hash alone.
func (b Body) check(ctx context.Context, limits format.Limits) error {
	return b.read(ctx, limits, func(*content) error { return nil })
}

// ReadSnapshot gives use a snapshot's reader, and then checks the body's hash.
func ReadSnapshot(ctx context.Context, body Body, limits format.Limits, use func(*snapshot.Reader) error) error {
	return body.read(ctx, limits, func(c *content) error {
		r, err := snapshot.NewReader(c, limits)
		if err != nil {
			return err
		}
		return use(r)
	})
}

// ReadHead reads no more than a snapshot's head and declarations. The reader that has them cannot replay.
func ReadHead(ctx context.Context, body Body, limits format.Limits) (head *snapshot.Reader, err error) {
	enough := errors.New("only the head is needed")
	err = ReadSnapshot(ctx, body, limits, func(r *snapshot.Reader) error {
		head = r
		return enough
	})
	if errors.Is(err, enough) {
		return head, nil
	}
	return nil, err
}
