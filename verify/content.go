package verify

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// A content is a body as a tab sees it: with one layer of gzip removed, if it has one.
type content struct {
	file     storedFile
	buffered *bufio.Reader // of file
	isGzip   bool
	plain    io.Reader
	sum      hash.Hash
	err      error
}

func inflate(ctx context.Context, file io.Reader, limits format.Limits) *content {
	c := &content{file: storedFile{ctx: ctx, from: file}, sum: sha256.New()}
	c.buffered = bufio.NewReaderSize(&c.file, 64<<10)
	c.plain = c.buffered
	if magic, _ := c.buffered.Peek(2); string(magic) == "\x1f\x8b" {
		member := new(gzip.Reader)
		c.isGzip, c.plain = true, member
		c.err = c.explain(member.Reset(c.buffered))
		member.Multistream(false)
	}
	c.plain = format.Cap(c.plain, limits.OrDefault().Inflated, "the inflated body", "--max-inflated-size")
	return c
}

func (c *content) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.plain.Read(p)
	c.sum.Write(p[:n])
	c.err = c.explain(err)
	return n, c.err
}

// explain tells a failure to read the file from a fault of its gzip.
func (c *content) explain(err error) error {
	if errors.Is(err, io.EOF) {
		if rest, _ := c.buffered.Peek(1); len(rest) > 0 {
			return format.Refuse(snapshot.Unreadable,
				"more follows its first gzip member, such as a second one, and a browser cannot read that").
				Suggest("Compress the document in one piece.")
		}
	}
	switch {
	case c.file.failure != nil:
		return c.file.failure
	case err == nil || errors.Is(err, io.EOF) || format.Reason(err) != "":
		return err
	}
	return format.Refuse(snapshot.Unreadable, "its gzip is broken (%v)", err)
}

// finish reads the rest and checks the hash, after a reader that may have met a fault. It joins all that is wrong.
func (c *content) finish(expected string, fault error) error {
	// A wrong hash explains a fault, so the rest is worth reading, unless a limit or a failure stands in the way.
	reason := format.Reason(fault)
	hashMayExplain := reason != "" && reason != format.TooLarge && expected != ""
	if fault != nil && !hashMayExplain {
		return fault
	}
	if _, err := io.Copy(io.Discard, c); err != nil {
		return err
	}
	if mismatch := checkHash(c.hash(), expected); mismatch != nil {
		return errors.Join(mismatch, fault)
	}
	return fault
}

func checkHash(contentHash, expected string) error {
	if expected == "" || contentHash == expected {
		return nil
	}
	return format.Refuse(HashMismatch, "it hashes to %s, and is named as %s", contentHash, expected).
		With("contentHash", contentHash).
		With("expected", expected)
}

// hash returns the content hash of what has been read.
func (c *content) hash() string { return format.ContentHash(c.sum.Sum(nil)) }

// A storedFile is a body's bytes as they arrive.
type storedFile struct {
	ctx     context.Context
	from    io.Reader
	size    int64 // so far
	failure error // which is no fault of the body
}

func (f *storedFile) Read(p []byte) (int, error) {
	if f.failure == nil {
		f.failure = context.Cause(f.ctx)
	}
	if f.failure != nil {
		return 0, f.failure
	}
	n, err := f.from.Read(p)
	f.size += int64(n)
	if !errors.Is(err, io.EOF) {
		f.failure = err
	}
	return n, err
}
