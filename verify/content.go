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

var errHTML = fmt.Errorf("%w: the host answered with a page of HTML", fs.ErrNotExist)

// sniff fails for a page of HTML, with which some hosts answer for any file that they lack.
func sniff(r io.Reader, what string) (*bufio.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	start, err := buffered.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	_, overHTTP := r.(*response)
	if overHTTP && bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")) {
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
		member, err := oneMember(c.plain)
		c.plain, c.err = member, c.explain(err)
	}
	c.plain = format.Cap(c.plain, limits.OrDefault().Inflated, "the inflated body", "--max-inflated-size")
	return c
}

// oneMember inflates gzip as a browser does, which fails if anything follows the first member.
func oneMember(r io.Reader) (io.Reader, error) {
	compressed := bufio.NewReaderSize(r, 64<<10)
	member, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	nothingFollows := func([]byte) (int, error) {
		if _, err := compressed.Peek(1); err != nil {
			return 0, err
		}
		return 0, format.Refuse(snapshot.Unreadable,
			"more follows its first gzip member, such as a second one, and a browser cannot read that").
			Suggest("Compress the document in one piece.")
	}
	return io.MultiReader(member, readerFunc(nothingFollows)), nil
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
