// Package squeeze writes one gzip member, compressing its blocks in parallel. The
// bytes depend on the input alone: not on the cores, nor on how it was split into writes.
//
// No single level suits an indexer's data. Among hashes and addresses a thorough
// search finds only short chance matches, so the fast level is both smaller and 2.5
// times as quick; on rows of small numbers it is a quarter larger. Each block
// therefore tries both on a sample.
//
// Documents that differ in their heads, and grow at their ends, can share the
// compressed bytes in between: see [Writer.BeginShared].
package squeeze

import (
	"encoding/binary"
	"hash/crc32"
	"io"
)

const (
	blockSize  = 1 << 20
	windowSize = 32 << 10 // how far back deflate can refer
	inFlight   = 3        // one is filled while two are compressed, which keeps up with a scan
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

	sharing                bool  // between BeginShared and EndShared
	emitted                int64 // bytes given to out
	sharedStart, sharedEnd int64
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
		w.emitted += int64(len(data))
	}
}

// filling returns the block that writes go to.
func (w *Writer) filling() *block { return &w.blocks[w.count%inFlight] }

func (w *Writer) Write(p []byte) (int, error) {
	w.crc = crc32.Update(w.crc, crc32.IEEETable, p)
	w.size += uint32(len(p))
	for rest := p; len(rest) > 0 && w.err == nil; {
		b := w.filling()
		n := min(len(rest), blockSize-len(b.data))
		b.data = append(b.data, rest[:n]...)
		rest = rest[n:]
		if w.sharing {
			b.shared = len(b.data)
		}
		if len(b.data) == blockSize {
			w.start(false)
			next := w.filling()
			next.window = append(next.window[:0], b.data[blockSize-windowSize:]...)
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// BeginShared ends the document's head. What follows is compressed without regard
// to the head, in segments that end on a byte and do not depend on anything after them.
// So if the shared part of one document is the start of another's, so are its whole segments.
// Call it at most once.
func (w *Writer) BeginShared() {
	w.start(false)
	w.drain()
	w.filling().window = nil
	w.sharing = true
	w.sharedStart, w.sharedEnd = w.emitted, w.emitted
}

// EndShared ends the part that later documents will also have.
func (w *Writer) EndShared() { w.sharing = false }

// Shared returns where the output has the whole segments of the shared part. Call it after Close.
func (w *Writer) Shared() (offset, length int64) { return w.sharedStart, w.sharedEnd - w.sharedStart }

// Size returns the size of the output. Call it after Close.
func (w *Writer) Size() int64 { return w.emitted }

// start begins to compress the block that was being filled, and frees the next one.
func (w *Writer) start(last bool) {
	b := w.filling()
	b.busy.Go(func() { b.compress(last) })
	w.collect()
}

// collect moves on to the oldest block of the ring, and emits it once it is compressed.
func (w *Writer) collect() {
	w.count++
	b := w.filling()
	b.busy.Wait()
	if b.sharedOutput > 0 {
		w.sharedEnd = w.emitted + int64(b.sharedOutput)
	}
	w.emit(b.compressed.Bytes())
	b.reset()
}

// drain emits every block that has been started.
func (w *Writer) drain() {
	for range inFlight - 1 {
		w.collect()
	}
}

// Close writes the rest. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.start(true)
	w.drain()
	w.emit(binary.LittleEndian.AppendUint32(nil, w.crc))
	w.emit(binary.LittleEndian.AppendUint32(nil, w.size))
	return w.err
}
