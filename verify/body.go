package verify

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
)

// HashMismatch is the reason for a body whose content is not what its name or its entry says.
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

var errHTML = fmt.Errorf("%w: the host answered with a page of HTML", fs.ErrNotExist)

// sniff fails for a page of HTML, with which some hosts answer for any file that they lack.
func sniff(r io.Reader, what string) (*bufio.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	start, err := buffered.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, overHTTP := r.(*response); overHTTP && bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")) {
		return nil, fmt.Errorf("%s: %w", what, errHTML)
	}
	return buffered, nil
}

// A content is a body as a tab sees it: with one layer of gzip removed, if it has one.
type content struct {
	ctx     context.Context
	source  io.Reader
	failure error // of the source, which is no fault of the body
	plain   io.Reader
	err     error
	sum     hash.Hash
}

func inflate(ctx context.Context, source *bufio.Reader, limits format.Limits) *content {
	c := &content{ctx: ctx, source: source, sum: sha256.New()}
	c.plain = readerFunc(c.readSource)
	if magic, _ := source.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		c.plain, c.err = gzip.NewReader(bufio.NewReaderSize(c.plain, 64<<10))
		c.err = c.explain(c.err)
	}
	c.plain = format.Cap(c.plain, limits.OrDefault().Inflated, "the inflated body", "--max-inflated-size")
	return c
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (c *content) readSource(p []byte) (int, error) {
	n, err := c.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		c.failure = err
	}
	return n, err
}

func (c *content) Read(p []byte) (n int, err error) {
	if c.err == nil {
		c.err = context.Cause(c.ctx)
	}
	if c.err != nil {
		return 0, c.err
	}
	n, err = c.plain.Read(p)
	c.sum.Write(p[:n])
	c.err = c.explain(err)
	return n, c.err
}

func (c *content) explain(err error) error {
	switch {
	case c.failure != nil:
		return c.failure
	case err == nil || errors.Is(err, io.EOF) || format.Reason(err) != "":
		return err
	}
	return format.Refuse(snapshot.Unreadable, "its gzip is broken (%v)", err)
}

// finish reads the rest, and returns the content hash.
func (c *content) finish() (string, error) {
	_, err := io.Copy(io.Discard, c)
	return format.ContentHash(c.sum.Sum(nil)), err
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
	if reason := format.Reason(
		fault,
	); fault != nil &&
		(reason == "" || reason == format.TooLarge || b.ContentHash == "") {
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
