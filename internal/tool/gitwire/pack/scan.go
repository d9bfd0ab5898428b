package pack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

// Scan hashes each object of the pack that lies between start and end, and tells
// found where it is. Find must know every object that found has been told of.
func (r *Reader) Scan(start, end int64, found func(id plumbing.Hash, offset int64)) error {
	section := io.NewSectionReader(r.File, start, end-start)
	in := bufio.NewReaderSize(section, 64<<10)
	head := make([]byte, len(packMagic)+4)
	if _, err := io.ReadFull(in, head); err != nil || !bytes.HasPrefix(head, []byte(packMagic)) {
		return fmt.Errorf("%w: it has no header", ErrCorrupt)
	}
	var early []int64 // deltas that came before their bases
	for range binary.BigEndian.Uint32(head[len(packMagic):]) {
		read, _ := section.Seek(0, io.SeekCurrent) // only asks
		offset := start + read - int64(in.Buffered())
		switch id, err := r.hashEntry(in, offset); {
		case errors.Is(err, errNoBase):
			early = append(early, offset)
		case err != nil:
			return err
		default:
			found(id, offset)
		}
	}
	for len(early) > 0 {
		var still []int64
		for _, offset := range early {
			if id, err := r.hashEntry(r.at(offset), offset); err == nil {
				found(id, offset)
			} else {
				still = append(still, offset)
			}
		}
		if len(still) == len(early) {
			return errNoBase
		}
		early = still
	}
	return nil
}

func (r *Reader) hashEntry(in *bufio.Reader, offset int64) (plumbing.Hash, error) {
	content, err := r.read(in, offset)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	defer content.Close()
	return Hash(content.Type, content.Size, content.ReadCloser)
}
