// Package digest computes the state digest and the seed digest.
//
// Each is a sum of hashes, one for each row or event. So it does not depend on their
// order, and it moves by adding and subtracting. Branches store these digests for
// ever: docs/databases.md defines them, and nothing here may change their values.
package digest

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

// A Sum is a hash, or a sum of hashes modulo 2^128. The zero value is the digest of nothing.
type Sum struct{ High, Low uint64 }

// Of returns the XXH3-128 of data.
func Of(data []byte) Sum {
	hash := xxh3.Hash128(data)
	return Sum{hash.Hi, hash.Lo}
}

// Plus returns s + other.
func (s Sum) Plus(other Sum) Sum {
	low, carry := bits.Add64(s.Low, other.Low, 0)
	return Sum{s.High + other.High + carry, low}
}

// Minus returns s - other.
func (s Sum) Minus(other Sum) Sum {
	low, borrow := bits.Sub64(s.Low, other.Low, 0)
	return Sum{s.High - other.High - borrow, low}
}

// String returns the form that is stored: 32 lowercase hex digits.
func (s Sum) String() string {
	return fmt.Sprintf("%016x%016x", s.High, s.Low)
}

// Parse reads what [Sum.String] returns.
func Parse(text string) (Sum, bool) {
	data, err := hex.DecodeString(text)
	if err != nil || len(data) != 16 {
		return Sum{}, false
	}
	return Sum{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}, true
}

// A Hasher hashes rows and events, and reuses its memory from one to the next.
type Hasher struct{ text []byte }

// Line hashes a row that is given as its line in a snapshot, without the newline.
func (h *Hasher) Line(entity string, line []byte) Sum {
	h.text = append(h.text[:0], entity...)
	h.text = append(h.text, line...)
	return Of(h.text)
}

// Row hashes a row that is given as its values. The hash of its id columns alone stands for its id.
func (h *Hasher) Row(entity string, values []snapshot.Value) Sum {
	h.text = append(h.text[:0], entity...)
	separator := byte('[')
	for _, value := range values {
		h.text = append(h.text, separator)
		h.text = append(h.text, value...)
		separator = ','
	}
	h.text = append(h.text, ']')
	return Of(h.text)
}

// Event hashes an event. Nodes differ in the case of their hex digits and in
// whether they send a blockTimestamp, so neither counts.
func (h *Hasher) Event(e *seed.Event) Sum {
	h.text = strconv.AppendInt(h.text[:0], e.BlockNumber, 10)
	h.addText(e.BlockHash)
	h.addNumber(e.LogIndex)
	h.addText(e.TransactionHash)
	h.addNumber(e.TransactionIndex)
	h.addText(e.Address)
	for _, topic := range e.Topics {
		h.addText(topic)
	}
	h.addText(e.Data)
	if e.Removed {
		h.addText("removed")
	}
	for i, c := range h.text {
		h.text[i] = lower[c]
	}
	return Of(h.text)
}

func (h *Hasher) addText(text string) {
	h.text = append(append(h.text, ','), text...)
}

func (h *Hasher) addNumber(n int64) {
	h.text = strconv.AppendInt(append(h.text, ','), n, 10)
}

// lower maps ASCII letters to lower case. Hex digits are random, so a table is much faster than a test.
var lower = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
		if 'A' <= c && c <= 'Z' {
			table[c] += 'a' - 'A'
		}
	}
	return table
}()
