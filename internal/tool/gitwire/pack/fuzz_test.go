package pack

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// FuzzScan checks that whatever a scan finds can be opened, and is what its id says.
func FuzzScan(f *testing.F) {
	var sample bytes.Buffer
	w := NewWriter(&sample, 1)
	if err := errors.Join(w.Add(plumbing.BlobObject, 3, strings.NewReader("one")), w.Finish()); err != nil {
		f.Fatal(err)
	}
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		offsets := map[plumbing.Hash]int64{}
		r := Reader{File: bytes.NewReader(data), Cache: &Cache{}, Find: func(id plumbing.Hash) (int64, bool) {
			offset, ok := offsets[id]
			return offset, ok
		}}
		found := func(id plumbing.Hash, offset int64) { offsets[id] = offset }
		_ = r.Scan(0, int64(len(data)), found) // most are corrupt
		for id, offset := range offsets {
			content, err := r.Open(offset)
			if err != nil {
				t.Fatal(err)
			}
			if object, err := content.Bytes(); err != nil || plumbing.ComputeHash(content.Type, object) != id {
				t.Errorf("the object at %d is not %s: %v", offset, id, err)
			}
		}
	})
}
