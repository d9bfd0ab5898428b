package pack

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// FuzzScan checks that whatever a scan finds can be opened, and is what its id says.
func FuzzScan(f *testing.F) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("one")), nil }
	blob, err := NewObject(plumbing.BlobObject, 3, open)
	var sample bytes.Buffer
	if err := errors.Join(err, Write(&sample, []Object{blob}, false)); err != nil {
		f.Fatal(err)
	}
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		r := NewPile(bytes.NewReader(data))
		_ = r.Scan(0, int64(len(data))) // most are corrupt
		for id, offset := range r.offsets {
			content, err := r.Open(id)
			if err != nil {
				t.Fatal(err)
			}
			if object, err := content.Bytes(); err != nil || plumbing.ComputeHash(content.Type, object) != id {
				t.Errorf("the object at %d is not %s: %v", offset, id, err)
			}
		}
	})
}
