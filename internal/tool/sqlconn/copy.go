package sqlconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	lib "modernc.org/sqlite/lib"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// A privateCopy is one moment of a file that is being written outside WAL mode. The connections of a [Conn] share it.
type privateCopy struct {
	needed atomic.Bool

	mu      sync.Mutex
	file    *os.File  // nil until the first try
	unused  []*handle // connections that were opened before the file lost its name
	hasName bool
	whole   bool
}

// connect makes the copy unless it is made, and returns a connection to it. It gives ErrBusy if a writer intervened.
func (c *privateCopy) connect(ctx context.Context, original *guard) (*handle, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.whole {
		if err := c.fill(ctx, original); err != nil {
			return nil, err
		}
		c.whole = true
	}
	if len(c.unused) == 0 {
		return nil, errors.New("its copy could not be read")
	}
	conn := c.unused[0]
	c.unused = c.unused[1:]
	return conn, nil
}

// fill gives up as soon as a writer starts, so that the next try has the whole of the pause that follows.
func (c *privateCopy) fill(ctx context.Context, original *guard) error {
	before, err := original.quietMark()
	if err != nil {
		return err
	}
	if c.file == nil {
		if err := c.create(); err != nil {
			return uncopied(errors.Join(err, c.discard()))
		}
	}
	const chunkSize = 512 << 10
	buffer := make([]byte, min(chunkSize, before.size))
	for at := int64(0); at < before.size; at += chunkSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk := buffer[:min(chunkSize, before.size-at)]
		readErr := original.read(chunk, at)
		if err := errors.Join(original.checkStill(before), readErr); err != nil {
			return err
		}
		if _, err := c.file.WriteAt(chunk, at); err != nil {
			return uncopied(err)
		}
	}
	if err := c.file.Truncate(before.size); err != nil {
		return uncopied(err)
	}
	return nil
}

func uncopied(err error) error {
	return fmt.Errorf("it is being written to, and cannot be copied: %w: "+
		"give TMPDIR room for it, or put it in WAL mode", err)
}

// create unlinks the file at once, so that a killed process leaves nothing. Windows cannot unlink an open file.
func (c *privateCopy) create() (err error) {
	c.file, err = scratch.Named()
	if err != nil {
		return err
	}
	c.hasName = true
	for range 2 { // one for each lane
		conn, err := openHandle(c.file.Name(), "nolock=1", lib.SQLITE_OPEN_READONLY)
		if err != nil {
			return err
		}
		c.unused = append(c.unused, conn)
	}
	c.hasName = os.Remove(c.file.Name()) != nil
	return nil
}

// discard frees the copy's space. The connections that it gave out must be closed.
func (c *privateCopy) discard() error {
	if c.file == nil {
		return nil
	}
	var errs []error
	for _, conn := range c.unused {
		errs = append(errs, conn.close())
	}
	errs = append(errs, c.file.Close())
	if c.hasName {
		errs = append(errs, os.Remove(c.file.Name()))
	}
	c.file, c.unused, c.whole = nil, nil, false
	return errors.Join(errs...)
}
