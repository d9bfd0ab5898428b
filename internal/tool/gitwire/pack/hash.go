package pack

import (
	"crypto/sha1"
	"fmt"
	"hash"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

// NewHash returns the hash that gives an object's id once its content has been written to it.
func NewHash(kind plumbing.ObjectType, size int64) hash.Hash {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// Hash returns the id of an object. It fails unless content has the stated size.
func Hash(kind plumbing.ObjectType, size int64, content io.Reader) (plumbing.Hash, error) {
	sum := NewHash(kind, size)
	n, err := io.Copy(sum, content)
	if err == nil && n != size {
		err = fmt.Errorf("a %s has %d bytes, not the stated %d", kind, n, size)
	}
	return plumbing.Hash(sum.Sum(nil)), err
}
