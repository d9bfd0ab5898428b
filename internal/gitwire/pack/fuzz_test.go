package pack

import (
	"bytes"
	"io"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// FuzzScan checks that whatever a scan finds can be opened, and is what its id says.
func FuzzScan(f *testing.F) {
	var sample bytes.Buffer
	w := NewWriter(&sample, 1)
	err := w.Add(
		plumbing.ComputeHash(plumbing.BlobObject, []byte("one")),
		plumbing.BlobObject,
		3,
		func(out io.Writer) error {
			_, err := io.WriteString(out, "one")
			return err
		},
	)
	if _, finishErr := w.Finish(); err != nil || finishErr != nil {
		f.Fatal(err, finishErr)
	}
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		offsets := map[plumbing.Hash]int64{}
		r := Reader{File: bytes.NewReader(data), Cache: &Cache{}, Find: func(id plumbing.Hash) (int64, bool) {
			offset, ok := offsets[id]
			return offset, ok
		}}
		_ = r.Scan(
			0,
			int64(len(data)),
			func(id plumbing.Hash, offset int64) { offsets[id] = offset },
		) // most are corrupt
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
