package pack

import (
	"bytes"
	"io"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// FuzzLayer checks that a layer gives the bytes that go-git makes of the same delta.
func FuzzLayer(f *testing.F) {
	base := bytes.Repeat([]byte("the quick brown fox "), 4000)
	f.Add(packfile.DiffDelta(base, bytes.Join([][]byte{base[7:70_000], base[:300]}, []byte("something new"))))
	f.Fuzz(func(t *testing.T, delta []byte) {
		l, err := parseLayer(delta)
		if err != nil || l.baseSize != int64(len(base)) || l.size == 0 || l.size > 1<<20 {
			return
		}
		l.base = inMemory{bytes.NewReader(base)}
		got, err := io.ReadAll(io.NewSectionReader(l, 0, l.size))
		want, patchErr := packfile.PatchDelta(base, delta)
		if err != nil || patchErr == nil && !bytes.Equal(got, want) {
			t.Errorf("the layer gives other bytes: %v", err)
		}
	})
}
