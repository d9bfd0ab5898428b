package produce

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/scratch"
	"github.com/efgit/efgit/verify"
)

// A download is a served site whose files are each fetched once, so that what is published is what was verified.
type download struct {
	site   verify.Site
	limits format.Limits
	until  context.Context // its end removes the files
	files  map[string]*scratch.File
}

func (d *download) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if d.files[path] == nil {
		if err := d.fetch(ctx, path); err != nil {
			return nil, err
		}
	}
	return io.NopCloser(io.NewSectionReader(d.files[path], 0, math.MaxInt64)), nil
}

func (d *download) fetch(ctx context.Context, path string) error {
	r, err := d.site.Open(ctx, path)
	if err != nil {
		return err
	}
	defer r.Close()
	file, err := scratch.New()
	if err != nil {
		return err
	}
	context.AfterFunc(d.until, func() { _ = file.Close() })
	content := bufio.NewReader(format.Cap(r, d.limits.OrDefault().Inflated, path, "--max-inflated-size"))
	if err := copyAsStored(file, content, path); err != nil {
		return err
	}
	d.files[path] = file
	return nil
}

// copyAsStored compresses a body again if it arrived inflated, as it does from a host that sends Content-Encoding: gzip.
func copyAsStored(out io.Writer, content *bufio.Reader, path string) error {
	magic, _ := content.Peek(2) // the copy meets the same error
	if !strings.HasSuffix(path, ".gz") || string(magic) == "\x1f\x8b" {
		_, err := io.Copy(out, content)
		return err
	}
	zip := gzip.NewWriter(out)
	_, err := io.Copy(zip, content)
	return errors.Join(err, zip.Close())
}
