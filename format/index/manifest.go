package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"

	"github.com/efgit/efgit/format"
)

// ManifestsDir is the folder, beside an index, that holds its manifests.
const ManifestsDir = "efgit-manifests"

// UnreadableManifest means that a manifest is not valid. On a branch, run `efgit restore`.
const UnreadableManifest = "unreadable-manifest"

// ManifestPath returns the path, relative to the index, of the manifest of a generation or of a stream's seed.
func ManifestPath(key string) string { return ManifestsDir + "/" + key + ".txt" }

// A Manifest holds all that one build needs of a publication, in one file. A host caches each
// file by itself, so a reader of several files may get them from different commits.
type Manifest struct {
	Format     int    `json:"format"`
	Generation string `json:"generation,omitempty"` // of a snapshot's manifest
	Stream     string `json:"stream,omitempty"`     // of a seed's manifest
	// Epoch rises whenever an operator breaks the line of entries. A state of a lower epoch may be wrong.
	Epoch int64 `json:"epoch"`
	// Entry is the index's entry, whole. It is null if the last seed was withdrawn, and none took its place.
	Entry  json.RawMessage `json:"entry"`
	Digest string          `json:"digest"` // of the entry's rows or events; "" if it is not known
	// Patches lead to the entry, oldest first. Each starts where the one before it ends.
	Patches []Patch `json:"patches"`

	// Text is the file as it was read, with its signatures; nil for a manifest that is yet to be written.
	Text []byte `json:"-"`
}

// ReadManifest reads the manifest of a generation or a stream. Only the first line counts.
func ReadManifest(r io.Reader, key string, limits format.Limits) (*Manifest, error) {
	file := ManifestPath(key)
	text, err := io.ReadAll(format.Cap(r, limits.OrDefault().Index, file, "--max-index-size"))
	if err != nil {
		return nil, err
	}
	line, _, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n"))
	if err := format.CheckJSON(line, file, limits); err != nil {
		return nil, err
	}
	m := &Manifest{Text: text}
	err = json.Unmarshal(line, m)
	if err == nil && (m.Format != 1 || m.Generation+m.Stream != key || m.Epoch < 0 || m.Entry == nil) {
		err = errors.New("it is not of format 1, or is not the one that its name says")
	}
	if err != nil {
		return nil, format.Refuse(UnreadableManifest, "%s is not a valid manifest: %v", file, err).
			Suggest("`efgit restore` writes it again.")
	}
	return m, nil
}

// Bytes returns the file's content.
func (m Manifest) Bytes() []byte {
	if m.Text != nil {
		return m.Text
	}
	m.Format = 1
	if m.Patches == nil {
		m.Patches = []Patch{}
	}
	line, _ := json.Marshal(m) // its raw members are valid JSON
	return append(line, '\n')
}

// HasEntry reports whether the manifest has this entry, which is given as JSON, however either is spaced or escaped.
func (m Manifest) HasEntry(text []byte) bool {
	var ours, theirs any
	return json.Unmarshal(m.Entry, &ours) == nil && json.Unmarshal(text, &theirs) == nil &&
		reflect.DeepEqual(ours, theirs)
}

// Says reports whether the manifest has another's entry, epoch and digest, whatever its patches and signatures.
func (m Manifest) Says(other Manifest) bool {
	return m.HasEntry(other.Entry) && m.Epoch == other.Epoch && m.Digest == other.Digest
}

// ParseEntry returns the manifest's entry, with its digest; none if that is null.
func (m Manifest) ParseEntry() (Entry, error) {
	e := Entry{Key: m.Generation + m.Stream, IsSeed: m.Generation == "", Digest: m.Digest}
	var err error
	switch {
	case string(m.Entry) == "null":
		return Entry{}, nil
	case e.IsSeed:
		err = json.Unmarshal(m.Entry, &e.Seed)
	default:
		err = json.Unmarshal(m.Entry, &e.Snapshot)
	}
	return e, err
}
