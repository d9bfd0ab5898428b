package pack

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	indexMagic = "\xfftOc\x00\x00\x00\x02" // of version 2; version 1 has none
	fanoutSize = 256 * 4
	idSize     = int64(len(plumbing.ZeroHash))
	offsetSize = 4
)

// An Index finds objects in a .idx file, reading only what a search touches.
type Index struct {
	file   io.ReaderAt
	fanout [257]uint32 // how many ids start with less than this byte

	ids, offsets column
	largeOffsets int64 // where the table of offsets past 31 bits starts; 0 in version 1, which has none
}

// A column is where the first object's value is, and how far on each next one is.
type column struct{ start, step int64 }

func (c column) at(i int) int64 { return c.start + int64(i)*c.step }

// ReadIndex reads the head of a .idx file.
func ReadIndex(file io.ReaderAt) (*Index, error) {
	head := make([]byte, len(indexMagic)+fanoutSize)
	if _, err := file.ReadAt(head, 0); err != nil {
		return nil, fmt.Errorf("%w: its index: %w", errCorrupt, err)
	}
	table, isVersion2 := bytes.CutPrefix(head, []byte(indexMagic))
	x := &Index{file: file}
	if _, err := binary.Decode(table, binary.BigEndian, x.fanout[1:]); err != nil || !slices.IsSorted(x.fanout[:]) {
		return nil, fmt.Errorf("%w: its index is of neither version 1 nor 2", errCorrupt)
	}
	count := int(x.fanout[256])
	// A damaged count must not become the size of a read.
	if _, err := file.ReadAt(head[:1], int64(count)*idSize); err != nil {
		return nil, fmt.Errorf("%w: its index is too short for %d objects", errCorrupt, count)
	}
	if !isVersion2 {
		x.offsets = column{fanoutSize, offsetSize + idSize}
		x.ids = column{fanoutSize + offsetSize, offsetSize + idSize}
		return x, nil
	}
	const checksumSize = 4 // the ids' checksums lie between the ids and the offsets
	x.ids = column{int64(len(head)), idSize}
	x.offsets = column{x.ids.at(count) + int64(count)*checksumSize, offsetSize}
	x.largeOffsets = x.offsets.at(count)
	return x, nil
}

// Find returns the offset of an object's entry in the pack. An index that cannot be read holds nothing.
func (x *Index) Find(id plumbing.Hash) (int64, bool) {
	first, end := int(x.fanout[id[0]]), int(x.fanout[int(id[0])+1])
	// A read costs far more than a comparison, so one read takes all the ids that start with this byte.
	ids := make([]byte, x.ids.at(end)-x.ids.at(first))
	if _, err := x.file.ReadAt(ids, x.ids.at(first)); err != nil {
		return 0, false
	}
	compare := func(i int) int { return bytes.Compare(id[:], ids[int64(i)*x.ids.step:][:idSize]) }
	i, found := sort.Find(end-first, compare)
	if !found {
		return 0, false
	}
	const large = 1 << 31
	var word [8]byte
	_, err := x.file.ReadAt(word[:4], x.offsets.at(first+i))
	offset := int64(binary.BigEndian.Uint32(word[:]))
	if err == nil && offset >= large && x.largeOffsets > 0 {
		_, err = x.file.ReadAt(word[:], x.largeOffsets+(offset-large)*8)
		offset = int64(binary.BigEndian.Uint64(word[:]))
	}
	return offset, err == nil && offset > 0
}
