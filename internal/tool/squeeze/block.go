package squeeze

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	sampleSize = 16 << 10
	// segmentSize bounds what a document that grows must send again. It divides blockSize.
	segmentSize = 32 << 10
)

// The levels of deflate.
const (
	fast     = 2
	thorough = 6
	tiny     = 8 // for a document of one block, where time does not matter
)

// A block is a part of the input that one goroutine compresses.
type block struct {
	window []byte // the end of the block before
	data   []byte
	shared int // how much of data belongs to the shared part

	compressed   bytes.Buffer
	sharedOutput int // how much of compressed is whole segments

	deflaters [tiny + 1]*flate.Writer // by level
	busy      sync.WaitGroup
}

func (b *block) reset() {
	b.data, b.shared, b.sharedOutput = b.data[:0], 0, 0
	b.compressed.Reset()
}

// compress cannot fail: the levels are valid, and the output is memory.
func (b *block) compress(last bool) {
	deflater := b.deflater(b.level(last), b.window)
	segments := b.shared - b.shared%segmentSize
	for at := 0; at < segments; at += segmentSize {
		_, _ = deflater.Write(b.data[at : at+segmentSize])
		_ = deflater.Flush()
		b.sharedOutput = b.compressed.Len()
	}
	_, _ = deflater.Write(b.data[segments:])
	if last {
		_ = deflater.Close()
	} else if segments < len(b.data) {
		_ = deflater.Flush() // which ends on a byte, where the next block can begin
	}
}

func (b *block) level(last bool) int {
	if b.shared >= segmentSize {
		// Only the first segment is sure to be the same in a longer document.
		return b.bestLevel(b.data[:segmentSize])
	}
	if last && b.window == nil {
		return tiny
	}
	return b.bestLevel(b.data)
}

// bestLevel tries both levels on the middle of some data.
func (b *block) bestLevel(data []byte) int {
	middle := data[max(0, len(data)-sampleSize)/2:]
	sample := middle[:min(len(middle), sampleSize)]
	quick, slow := b.sizeAt(fast, sample), b.sizeAt(thorough, sample)
	if quick <= slow+slow/100 {
		return fast
	}
	return thorough
}

func (b *block) sizeAt(level int, sample []byte) int {
	deflater := b.deflater(level, nil)
	_, _ = deflater.Write(sample)
	_ = deflater.Flush()
	return b.compressed.Len()
}

// deflater empties b.compressed, and returns a writer to it.
func (b *block) deflater(level int, window []byte) *flate.Writer {
	if b.deflaters[level] == nil {
		b.deflaters[level], _ = flate.NewWriter(nil, level)
	}
	b.compressed.Reset()
	b.deflaters[level].ResetDict(&b.compressed, window)
	return b.deflaters[level]
}
