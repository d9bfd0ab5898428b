package produce

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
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

// share runs write, for the part that the next body of the family will also have. flush empties the caller's buffer.
func (d *document) share(flush, write func() error) error {
	if err := flush(); err != nil {
		return err
	}
	if d.steady != nil {
		d.steady.BeginShared()
		defer d.steady.EndShared()
	}
	if err := write(); err != nil {
		return err
	}
	return flush()
}

// A stage makes each body once, into a temporary file, since a body's name is not known until its last byte.
type stage struct {
	limits format.Limits

	mu    sync.Mutex
	made  map[bodyKey]staged
	files []*scratch.File
}

type bodyKey struct {
	kind   index.Kind
	family string        // or "", for a body that shares no bytes
	step   snapshot.Step // of a patch
}

type staged struct {
	body index.File
	err  error
}

// A bodyWriter writes a document, and returns the digest of its rows or events.
type bodyWriter func(*document) (digest string, err error)

func (s *stage) get(key bodyKey, write bodyWriter) (index.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	result, known := s.made[key]
	if !known {
		result.body, result.err = s.make(key, write)
		s.made[key] = result
	}
	return result.body, result.err
}

func newStage(limits format.Limits) *stage {
	return &stage{limits: limits, made: map[bodyKey]staged{}}
}

// make hashes a document as it is written, and compresses it on other goroutines.
func (s *stage) make(key bodyKey, write bodyWriter) (index.File, error) {
	file, err := scratch.New()
	if err != nil {
		return index.File{}, fmt.Errorf("cannot stage a body: %w", err)
	}
	s.files = append(s.files, file)
	hash, zip := sha256.New(), squeeze.NewWriter(file)
	doc := &document{out: io.MultiWriter(hash, zip), limits: s.limits}
	if key.family != "" {
		doc.steady = zip
	}
	digest, err := write(doc)
	if err := cmp.Or(err, zip.Close()); err != nil {
		return index.File{}, err
	}

	contentHash := format.ContentHash(hash.Sum(nil))
	size := zip.Size()
	body := index.File{Path: key.kind.Name(contentHash), Size: size, Digest: digest}
	body.Open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, 0, size)), nil }
	if key.family != "" {
		body.Path = key.kind.SteadyName(contentHash, key.family)
		body.Shared.Offset, body.Shared.Length = zip.Shared()
	}
	return body, nil
}

func (s *stage) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	s.files = nil
	return err
}
