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

// An Object is a git object to push. Open may be called any number of times, from any goroutine.
type Object struct {
	ID   plumbing.Hash
	Type plumbing.ObjectType
	Size int64
	Open func() (io.ReadCloser, error)
	// Delta is nil unless the object shares bytes with one that the repository has.
	Delta *Delta
}

// A Delta says that Length bytes of an object, from Offset on, are those of the blob Base from BaseOffset on.
// A claim that is wrong costs a second upload, and does no other harm.
type Delta = pack.Delta

func (o Object) hasDelta() bool { return o.Type == plumbing.BlobObject && o.Delta.Fits(o.Size) }

// NewObject reads an object once, to learn its id.
func NewObject(kind plumbing.ObjectType, size int64, open func() (io.ReadCloser, error)) (Object, error) {
	content, err := open()
	if err != nil {
		return Object{}, err
	}
	defer content.Close()
	id, err := pack.Hash(kind, size, content)
	return Object{ID: id, Type: kind, Size: size, Open: open}, err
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

// read passes the content to use, which must read all of it. It fails if that is no longer what was hashed.
func (o Object) read(use func(io.Reader) error) error {
	content, err := o.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	sum := pack.NewHash(o.Type, o.Size)
	if err := use(io.TeeReader(content, sum)); err != nil {
		return err
	}
	if plumbing.Hash(sum.Sum(nil)) != o.ID {
		return fmt.Errorf("the content of %s %s changed while it was being pushed", o.Type, o.ID)
	}
	return nil
}

// parents returns those of a commit. Any other object has none, and so has one that cannot be read.
func (o Object) parents() []plumbing.Hash {
	if o.Type != plumbing.CommitObject {
		return nil
	}
	var data bytes.Buffer
	err := o.read(func(content io.Reader) error {
		_, err := data.ReadFrom(content)
		return err
	})
	if err != nil {
		return nil
	}
	commit, err := parseCommit(o.ID, data.Bytes())
	if err != nil {
		return nil
	}
	return commit.ParentHashes
}

// writePack writes the objects as a pack. In a thin one, those that have a Delta go as that.
func writePack(out io.Writer, objects []Object, thin bool) error {
	w := pack.NewWriter(out, len(objects))
	for _, o := range objects {
		err := o.read(func(content io.Reader) error {
			if thin && o.hasDelta() {
				return w.AddDelta(o.Delta, o.Size, content)
			}
			return w.Add(o.Type, o.Size, content)
		})
		if err != nil {
			return err
		}
	}
	return w.Finish()
}

// distinct drops repeats, which a strict server refuses in a pack.
func distinct(objects []Object) []Object {
	seen := map[plumbing.Hash]bool{}
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
		repeat := seen[o.ID]
		seen[o.ID] = true
		return repeat
	})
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
