package squeeze

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

// rows returns size bytes of lines, which have random hashes or else small numbers.
func rows(size int, hashes bool) []byte {
	dice := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for i := 0; len(text) < size; i++ {
		if hashes {
			const line = `["%d","0x%016x%016x","0x%064x"]` + "\n"
			text = fmt.Appendf(text, line, i, dice.Uint64(), dice.Uint64(), dice.Uint64())
		} else {
			const line = `["%d",%d,%d,0,0,%d,"red",1]` + "\n"
			text = fmt.Appendf(text, line, i, 300+dice.IntN(9), dice.IntN(4), dice.IntN(3))
		}
	}
	return text[:size]
}

func squeezed(t *testing.T, data []byte, chunk int) []byte {
	t.Helper()
	var out bytes.Buffer
	w := NewWriter(&out)
	for part := range slices.Chunk(data, chunk) {
		if n, err := w.Write(part); n != len(part) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(part), err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestOneMemberWithTheSameBytesOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	mixed := slices.Concat(rows(3*blockSize, true), rows(3*blockSize, false))
	for _, size := range []int{0, 1, blockSize - 1, blockSize, blockSize + 1, inFlight * blockSize, len(mixed) - 7} {
		runtime.GOMAXPROCS(1)
		alone := squeezed(t, mixed[:size], 1<<30)
		runtime.GOMAXPROCS(8)
		if !bytes.Equal(alone, squeezed(t, mixed[:size], 65537)) {
			t.Errorf("%d bytes: the output depends on the cores or on the writes", size)
		}
		checkOneMember(t, alone, mixed[:size])
	}
}

func checkOneMember(t *testing.T, compressed, want []byte) {
	t.Helper()
	rest := bytes.NewReader(compressed)
	member, err := gzip.NewReader(rest)
	if err != nil {
		t.Fatal(err)
	}
	member.Multistream(false)
	if got, err := io.ReadAll(member); err != nil || !bytes.Equal(got, want) || rest.Len() > 0 {
		t.Errorf("%d bytes: the first member gave %d and %v, with %d left over", len(want), len(got), err, rest.Len())
	}
}

func TestAGrowingDocumentKeepsItsSharedBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	mixed := slices.Concat(rows(blockSize+3*segmentSize, true), rows(4*blockSize, false))
	sizes := []int{0, 9, segmentSize - 1, segmentSize, 3*segmentSize + 5, blockSize - 1, blockSize, blockSize + 1}
	sizes = append(sizes, blockSize+2*segmentSize, 2*blockSize, inFlight*blockSize+7, len(mixed))
	var previous []byte
	for i, size := range sizes {
		runtime.GOMAXPROCS(1 + i%2*7)
		head, tail := mixed[:i*i*10_000], []byte("]}")
		var out bytes.Buffer
		w := NewWriter(&out)
		_, _ = w.Write(head) // Close reports it
		w.BeginShared()
		_, _ = w.Write(mixed[:size])
		w.EndShared()
		_, _ = w.Write(tail)
		if err := w.Close(); err != nil || w.Size() != int64(out.Len()) {
			t.Fatalf("got %v and a size of %d, for %d bytes", err, w.Size(), out.Len())
		}
		checkOneMember(t, out.Bytes(), slices.Concat(head, mixed[:size], tail))
		offset, length := w.Shared()
		shared := out.Bytes()[offset:][:length]
		if !bytes.HasPrefix(shared, previous) {
			t.Errorf("%d bytes: the shared bytes do not start with those of the shorter document", size)
		}
		if left := w.Size() - offset - length; left > segmentSize/2 {
			t.Errorf("%d bytes: %d compressed bytes follow the shared ones", size, left)
		}
		previous = shared
	}
}

func TestEachBlockGetsTheLevelThatSuitsIt(t *testing.T) {
	for hashes, want := range map[bool]int{true: fast, false: thorough} {
		b := block{data: rows(blockSize, hashes)}
		if got := b.level(false); got != want {
			t.Errorf("with hashes %v the level is %d, want %d", hashes, got, want)
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	full := errors.New("disk full")
	reader, out := io.Pipe()
	go func() {
		_, _ = io.CopyN(io.Discard, reader, 100)
		reader.CloseWithError(full)
	}()
	w := NewWriter(out)
	if _, err := w.Write(make([]byte, 2*inFlight*blockSize)); !errors.Is(err, full) || !errors.Is(w.Close(), full) {
		t.Errorf("Write gave %v and Close %v", err, w.Close())
	}
}
