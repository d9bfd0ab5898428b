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
			text = fmt.Appendf(
				text,
				"[\"%d\",\"0x%016x%016x\",\"0x%064x\"]\n",
				i,
				dice.Uint64(),
				dice.Uint64(),
				dice.Uint64(),
			)
		} else {
			text = fmt.Appendf(
				text,
				"[\"%d\",%d,%d,0,0,%d,\"red\",1]\n",
				i,
				300+dice.IntN(9),
				dice.IntN(4),
				dice.IntN(3),
			)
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
		rest := bytes.NewReader(alone)
		member, err := gzip.NewReader(rest)
		if err != nil {
			t.Fatal(err)
		}
		member.Multistream(false)
		if got, err := io.ReadAll(member); err != nil || !bytes.Equal(got, mixed[:size]) || rest.Len() > 0 {
			t.Errorf("%d bytes: the first member gave %d and %v, with %d left over", size, len(got), err, rest.Len())
		}
	}
}

func TestEachBlockGetsTheLevelThatSuitsIt(t *testing.T) {
	for hashes, want := range map[bool]int{true: fast, false: thorough} {
		b := block{data: rows(blockSize, hashes)}
		if got := b.bestLevel(); got != want {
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
