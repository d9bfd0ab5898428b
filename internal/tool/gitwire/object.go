package gitwire

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
)

type (
	// An Object is a git object to push.
	Object = pack.Object
	// A Delta says which bytes an object shares with a blob that the repository has.
	Delta = pack.Delta
)

// NewObject reads an object once, to learn its id.
func NewObject(kind plumbing.ObjectType, size int64, open func() (io.ReadCloser, error)) (Object, error) {
	return pack.NewObject(kind, size, open)
}

// NewTree returns the tree of the entries, which may come in any order.
func NewTree(entries []object.TreeEntry) Object {
	entries = slices.Clone(entries)
	sort.Sort(object.TreeEntrySorter(entries))
	var data []byte
	for _, e := range entries {
		data = append(strconv.AppendUint(data, uint64(e.Mode), 8), ' ')
		data = append(append(append(data, e.Name...), 0), e.Hash[:]...)
	}
	return inMemory(plumbing.TreeObject, data)
}

func inMemory(kind plumbing.ObjectType, data []byte) Object {
	o, _ := NewObject(kind, int64(len(data)), func() (io.ReadCloser, error) { // reading memory cannot fail
		return io.NopCloser(bytes.NewReader(data)), nil
	})
	return o
}

// parseTree makes two allocations a tree where go-git makes several an entry, and an audit reads millions of entries.
func parseTree(data []byte) ([]object.TreeEntry, bool) {
	const shortestEntry = len("40000 ab\x00") + len(plumbing.ZeroHash)
	text := string(data)
	entries := make([]object.TreeEntry, 0, len(data)/shortestEntry+1)
	for at := 0; at < len(data); {
		space, nul := at+bytes.IndexByte(data[at:], ' '), at+bytes.IndexByte(data[at:], 0)
		end := nul + 1 + len(plumbing.ZeroHash)
		if space <= at || nul <= space+1 || end > len(data) {
			return nil, false
		}
		mode, err := strconv.ParseUint(text[at:space], 8, 32)
		if err != nil {
			return nil, false
		}
		name, id := text[space+1:nul], plumbing.Hash(data[nul+1:end])
		entries = append(entries, object.TreeEntry{Name: name, Mode: filemode.FileMode(mode), Hash: id})
		at = end
	}
	return entries, true
}

// storedObject gives go-git's decoder an object whose id is known already.
type storedObject struct {
	plumbing.MemoryObject
	id plumbing.Hash
}

func (o *storedObject) Hash() plumbing.Hash { return o.id }

func parseCommit(id plumbing.Hash, data []byte) (*object.Commit, error) {
	stored := &storedObject{id: id}
	stored.SetType(plumbing.CommitObject)
	_, _ = stored.Write(data) // appends to memory
	commit := &object.Commit{}
	if err := commit.Decode(stored); err != nil {
		return nil, fmt.Errorf("commit %s: %w", id, err)
	}
	return commit, nil
}
