// Package squeeze writes one gzip member, compressing its blocks in parallel. The
// bytes depend on the input alone: not on the cores, nor on how it was split into writes.
//
// No single level suits an indexer's data. Among hashes and addresses a thorough
// search finds only short chance matches, so the fast level is both smaller and 2.5
// times as quick; on rows of small numbers it is a quarter larger. Each block
// therefore tries both on a sample.
package squeeze

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

const (
	blockSize  = 1 << 20
	sampleSize = 32 << 10
	windowSize = 32 << 10 // how far back deflate can refer
	inFlight   = 4        // enough to keep up with a scan

	fast     = 2
	thorough = 6
	tiny     = 8 // for a document of one block, where time does not matter
)

// The header says deflate, no name, no time and an unknown system.
const header = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// A Writer compresses what is written to it. It must be closed.
type Writer struct {
	out    io.Writer
	blocks [inFlight]block // a ring
	count  int             // of the blocks that have been started
	crc    uint32
	size   uint32 // modulo 2^32, as gzip has it
	err    error
}

// NewWriter returns a writer to out.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: out}
	w.emit([]byte(header))
	return w
}

func (w *Writer) emit(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *Writer) Write(p []byte) (int, error) {
	w.crc, w.size = crc32.Update(w.crc, crc32.IEEETable, p), w.size+uint32(len(p))
	for rest := p; len(rest) > 0 && w.err == nil; {
		b := &w.blocks[w.count%inFlight]
		n := min(len(rest), blockSize-len(b.data))
		if b.data, rest = append(b.data, rest[:n]...), rest[n:]; len(b.data) == blockSize {
			next := w.start(b, false)
			next.window = append(next.window[:0], b.data[blockSize-windowSize:]...)
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// start begins to compress b, and returns the next block of the ring once that is free.
func (w *Writer) start(b *block, last bool) *block {
	b.busy.Go(func() { b.compress(last) })
	return w.collect()
}

func (w *Writer) collect() *block {
	w.count++
	b := &w.blocks[w.count%inFlight]
	b.busy.Wait()
	w.emit(b.compressed.Bytes())
	b.compressed.Reset()
	b.data = b.data[:0]
	return b
}

// Close writes the rest. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.start(&w.blocks[w.count%inFlight], true)
	for range inFlight - 1 {
		w.collect()
	}
	w.emit(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, w.crc), w.size))
	return w.err
}

type block struct {
	window     []byte // the end of the block before
	data       []byte
	compressed bytes.Buffer
	deflaters  [tiny + 1]*flate.Writer // by level
	busy       sync.WaitGroup
}

func (b *block) compress(last bool) {
	level := tiny
	if !last || b.window != nil {
		level = b.bestLevel()
	}
	b.deflate(level, b.window, b.data, last)
}

func (b *block) bestLevel() int {
	middle := b.data[max(0, len(b.data)-sampleSize)/2:]
	sample := middle[:min(len(middle), sampleSize)]
	if quick, slow := b.deflate(
		fast,
		nil,
		sample,
		false,
	), b.deflate(
		thorough,
		nil,
		sample,
		false,
	); quick <= slow+slow/100 {
		return fast
	}
	return thorough
}

// deflate replaces b.compressed, and returns its size. The levels are valid and
// the output is memory, so nothing here can fail.
func (b *block) deflate(level int, window, data []byte, last bool) int {
	if b.deflaters[level] == nil {
		b.deflaters[level], _ = flate.NewWriter(nil, level)
	}
	deflater := b.deflaters[level]
	b.compressed.Reset()
	deflater.ResetDict(&b.compressed, window)
	_, _ = deflater.Write(data)
	if last {
		_ = deflater.Close()
	} else {
		_ = deflater.Flush() // which ends on a byte, where the next block can begin
	}
	return b.compressed.Len()
}
