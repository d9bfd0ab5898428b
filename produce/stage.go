package produce

import (
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/scratch"
	"github.com/efgit/efgit/internal/tool/squeeze"
)

// A document takes the content of a body.
type document struct {
	out    io.Writer
	limits format.Limits
	size   int64
	steady *squeeze.Writer // nil unless the body shares bytes with others
}

func (d *document) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	if limit := d.limits.OrDefault().Inflated; d.size > limit {
		return 0, format.Refuse(format.TooLarge, "the body would be larger than the %d bytes that readers take", limit).
			Suggest("If that is expected, raise --max-inflated-size here and for every reader.").
			With("limit", limit)
	}
	return d.out.Write(p)
}

// beginShared and endShared enclose the part that the next body of the family will also have.
func (d *document) beginShared() {
	if d.steady != nil {
		d.steady.BeginShared()
	}
}

func (d *document) endShared() {
	if d.steady != nil {
		d.steady.EndShared()
	}
}

// A stagedBody is made once, into a temporary file, since its name is not known until its last byte.
type stagedBody struct {
	kind   index.Kind
	family string // or "", for a body that shares no bytes
	limits format.Limits

	once sync.Once
	file *scratch.File
	body index.File
	err  error
}

// A bodyWriter writes a document, and returns the digest of its rows or events.
type bodyWriter func(*document) (digest string, err error)

func (s *stagedBody) get(write bodyWriter) (index.File, error) {
	s.once.Do(func() { s.body, s.err = s.make(write) })
	return s.body, s.err
}

// make hashes a document as it is written, and compresses it on other goroutines.
func (s *stagedBody) make(write bodyWriter) (index.File, error) {
	file, err := scratch.New()
	if err != nil {
		return index.File{}, fmt.Errorf("cannot stage a body: %w", err)
	}
	s.file = file
	hash, zip := sha256.New(), squeeze.NewWriter(file)
	doc := &document{out: io.MultiWriter(hash, zip), limits: s.limits}
	if s.family != "" {
		doc.steady = zip
	}
	digest, err := write(doc)
	zipErr := zip.Close()
	if err != nil {
		return index.File{}, err
	}
	if zipErr != nil {
		return index.File{}, zipErr
	}

	contentHash := format.ContentHash(hash.Sum(nil))
	size := zip.Size()
	body := index.File{Path: s.kind.Name(contentHash), Size: size, Digest: digest}
	body.Open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, size)), nil }
	if s.family != "" {
		body.Path = s.kind.SteadyName(contentHash, s.family)
		body.Shared.Offset, body.Shared.Length = zip.Shared()
	}
	return body, nil
}

func (s *stagedBody) close() error {
	file := s.file
	if file == nil {
		return nil
	}
	s.file = nil
	return file.Close()
}
