package verify

import (
	"context"
	"errors"
	"io"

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

// read gives use the body's content, and then checks its hash. It returns all that is wrong, joined.
func (b Body) read(ctx context.Context, limits format.Limits, use func(io.Reader) error) error {
	r, err := b.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	source, err := sniff(r, "the body")
	if err != nil {
		return err
	}
	c := inflate(ctx, source, limits)
	fault := use(c)
	// A wrong hash explains a fault, so the rest is worth reading, unless a limit or a failure stands in the way.
	reason := format.Reason(fault)
	hashMayExplain := reason != "" && reason != format.TooLarge && b.ContentHash != ""
	if fault != nil && !hashMayExplain {
		return fault
	}
	contentHash, err := c.finish()
	if err != nil {
		return err
	}
	if mismatch := checkHash(contentHash, b.ContentHash); mismatch != nil {
		return errors.Join(mismatch, fault)
	}
	return fault
}

// readSnapshot is read for a snapshot, whose head and declarations it reads first.
func (b Body) readSnapshot(ctx context.Context, limits format.Limits, use func(*snapshot.Reader) error) error {
	return b.read(ctx, limits, func(content io.Reader) error {
		r, err := snapshot.NewReader(content, limits)
		if err != nil {
			return err
		}
		return use(r)
	})
}

func checkHash(contentHash, expected string) error {
	if expected == "" || contentHash == expected {
		return nil
	}
	return format.Refuse(HashMismatch, "it hashes to %s, and is named as %s", contentHash, expected).
		With("contentHash", contentHash).
		With("expected", expected)
}

// check checks the hash alone.
func (b Body) check(ctx context.Context, limits format.Limits) error {
	return b.read(ctx, limits, func(io.Reader) error { return nil })
}
