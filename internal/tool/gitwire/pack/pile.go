package pack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// A Pile is a file of packs that came with no index. Open must not be called during a Scan.
type Pile struct {
	Reader
	offsets map[plumbing.Hash]int64
}

// NewPile returns a pile that knows no object of its file yet.
func NewPile(file io.ReaderAt) *Pile {
	offsets := map[plumbing.Hash]int64{}
	find := func(id plumbing.Hash) (int64, bool) {
		offset, ok := offsets[id]
		return offset, ok
	}
	return &Pile{Reader{File: file, Find: find, Cache: &Cache{}}, offsets}
}

// Scan finds the objects of the pack that lies between start and end.
// Each is known by its own hash, so a damaged pack can only lack some.
func (p *Pile) Scan(start, end int64) error {
	section := io.NewSectionReader(p.File, start, end-start)
	in := bufio.NewReaderSize(section, 64<<10)
	head := make([]byte, len(packMagic)+4)
	if _, err := io.ReadFull(in, head); err != nil || !bytes.HasPrefix(head, []byte(packMagic)) {
		return fmt.Errorf("%w: it has no header", errCorrupt)
	}
	var early []int64 // deltas that came before their bases
	for range binary.BigEndian.Uint32(head[len(packMagic):]) {
		read, _ := section.Seek(0, io.SeekCurrent) // only asks
		offset := start + read - int64(in.Buffered())
		if err := p.add(in, offset); errors.Is(err, errNoBase) {
			early = append(early, offset)
		} else if err != nil {
			return err
		}
	}
	for len(early) > 0 {
		waiting := len(early)
		early = slices.DeleteFunc(early, func(offset int64) bool { return p.add(p.at(offset), offset) == nil })
		if len(early) == waiting {
			return errNoBase
		}
	}
	return nil
}

func (p *Pile) add(in *bufio.Reader, offset int64) error {
	content, err := p.read(in, offset, maxInMemory)
	if err != nil {
		return err
	}
	id, err := content.id()
	if err == nil {
		p.offsets[id] = offset
	}
	return err
}
