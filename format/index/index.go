// Package index reads and writes publication.json, which names the
// latest snapshot of every generation and the latest seed of every stream.
//
// [Read] an index or start with [New], set entries in it, and write out [Index.Bytes].
// Entries and members that this package does not know survive in their places, and the bytes
// are those that etherfold would write. An [Offer] is what one run would add to an index.
package index

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// FileName is the name of an index.
const FileName = "publication.json"

// Unreadable means that publication.json is not a valid index. On a branch, run `efgit restore`.
const Unreadable = "unreadable-index"

const (
	snapshots = "snapshots"
	seeds     = "seeds"
)

// An Index is a publication.json.
type Index struct {
	root *jsjson.Object
}

// New returns an index with no entries.
func New() *Index {
	return &Index{jsjson.NewObject("format", 1.0, snapshots, jsjson.NewObject())}
}

// Read reads an index. What a tab would not take for one is refused as
// [Unreadable], and input past the limits as [format.TooLarge]. Like a tab it
// does not examine the entries: see [Index.Flaws].
func Read(r io.Reader, limits format.Limits) (*Index, error) {
	limits = limits.OrDefault()
	data, err := io.ReadAll(format.Cap(r, limits.Index, FileName, "--max-index-size"))
	if err != nil {
		return nil, err
	}
	if err := format.CheckJSON(data, FileName, limits); err != nil {
		return nil, err
	}
	v, err := jsjson.Parse(data, limits.Depth)
	if err != nil {
		return nil, unreadable("it is not JSON (" + err.Error() + ")")
	}
	root, _ := v.(*jsjson.Object)
	_, hasSeeds := root.Lookup(seeds)
	switch {
	case root == nil:
		return nil, unreadable("it is not an object")
	case root.Get("format") != 1.0:
		return nil, unreadable(`its "format" is not the number 1`)
	case root.Object(snapshots) == nil:
		return nil, unreadable(`its "snapshots" is not an object`)
	case hasSeeds && root.Object(seeds) == nil:
		return nil, unreadable(`its "seeds" is not an object`)
	}
	return &Index{root}, nil
}

func unreadable(why string) error {
	return format.Refuse(Unreadable, "%s is not a valid index: %s", FileName, why).
		Suggest("Put back its last good version; on a branch, `efgit restore` does that.")
}

// Bytes returns the file's content.
func (ix *Index) Bytes() []byte {
	var indented bytes.Buffer
	_ = json.Indent(&indented, jsjson.Append(nil, ix.root), "", "\t") // the text is valid
	return append(indented.Bytes(), '\n')
}

// Snapshot returns a generation's entry. Members that are missing or of another type are zero.
func (ix *Index) Snapshot(generation string) (Snapshot, bool) {
	entry := ix.root.Object(snapshots).Object(generation)
	return (&members{object: entry}).snapshot(), entry != nil
}

// Seed returns a stream's entry. Members that are missing or of another type are zero.
func (ix *Index) Seed(stream string) (Seed, bool) {
	entry := ix.root.Object(seeds).Object(stream)
	return (&members{object: entry}).seed(), entry != nil
}

// Snapshots yields each generation and its entry, in the file's order.
func (ix *Index) Snapshots() iter.Seq2[string, Snapshot] {
	return entries(ix.root.Object(snapshots), ix.Snapshot)
}

// Seeds yields each stream and its entry, in the file's order.
func (ix *Index) Seeds() iter.Seq2[string, Seed] {
	return entries(ix.root.Object(seeds), ix.Seed)
}

func entries[E any](section *jsjson.Object, get func(string) (E, bool)) iter.Seq2[string, E] {
	return func(yield func(string, E) bool) {
		for key := range section.All() {
			if entry, ok := get(key); ok && !yield(key, entry) {
				return
			}
		}
	}
}

// Entries returns every entry, the snapshots first.
func (ix *Index) Entries() []Entry {
	var all []Entry
	for generation, snapshot := range ix.Snapshots() {
		all = append(all, Entry{Key: generation, Snapshot: snapshot})
	}
	for stream, seed := range ix.Seeds() {
		all = append(all, Entry{Key: stream, IsSeed: true, Seed: seed})
	}
	return all
}

// Text returns the JSON of a generation's or a stream's entry, with the members that this package does not know.
// It is null if there is no such entry.
func (ix *Index) Text(key string) []byte {
	entry := cmp.Or(ix.root.Object(snapshots).Object(key), ix.root.Object(seeds).Object(key))
	if entry == nil {
		return []byte("null")
	}
	return jsjson.Append(nil, entry)
}

// Replace makes the index have these entries and no others, and reports whether it had others.
// An entry that it has already keeps its place and its unknown members.
func (ix *Index) Replace(entries []Entry) (changed bool) {
	old := map[string]Entry{}
	for _, e := range ix.Entries() {
		old[e.Key] = e
	}
	for _, e := range entries {
		if !e.Same(old[e.Key]) {
			ix.set(e)
			changed = true
		}
		delete(old, e.Key)
	}
	stays := func(key string) bool { return !old[key].Exists() }
	for name := range ix.root.Only(snapshots, seeds).All() {
		ix.root.Set(name, ix.root.Object(name).Filter(stays))
	}
	return changed || len(old) > 0
}

// Bodies returns the "body" of every entry: paths relative to the index, or URLs.
func (ix *Index) Bodies() []string {
	var bodies []string
	for _, entry := range ix.Entries() {
		bodies = append(bodies, entry.Body())
	}
	return bodies
}

// SetSnapshot replaces a generation's entry whole and in its place, or adds it last.
func (ix *Index) SetSnapshot(generation string, entry Snapshot) {
	ix.set(Entry{Key: generation, Snapshot: entry})
}

// SetSeed replaces a stream's entry whole and in its place, or adds it last.
func (ix *Index) SetSeed(stream string, entry Seed) {
	ix.set(Entry{Key: stream, IsSeed: true, Seed: entry})
}

func (ix *Index) set(e Entry) {
	section := snapshots
	if e.IsSeed {
		section = seeds
	}
	if ix.root.Object(section) == nil {
		ix.root.Set(section, jsjson.NewObject())
	}
	ix.root.Object(section).Set(e.Key, jsjson.ParseValid(e.Text()))
}
