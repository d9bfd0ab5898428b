package index

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/efgit/efgit/format"
)

// A Kind is a kind of body, by the start of its file name.
type Kind string

// The kinds of body.
const (
	StateBody  Kind = "state"
	SeedBody   Kind = "seed"
	BundleBody Kind = "processor"
	PatchBody  Kind = "patch"
)

var extensions = map[Kind]string{
	StateBody:  ".ndjson.gz",
	SeedBody:   ".json.gz",
	BundleBody: ".js",
	PatchBody:  ".ndjson.gz",
}

// Name returns the file name of the body of this kind with the given content hash.
func (k Kind) Name(contentHash string) string {
	digits, _ := format.HashDigits(contentHash)
	return string(k) + "-" + digits + extensions[k]
}

// familyDigits makes the last 16 characters of a steady name the same in a whole family.
const familyDigits = 12

// SteadyName returns the name of a body that shares bytes with the others of its
// family, which is any text that they have in common and no other body has.
// Git looks for deltas among the files whose paths end alike.
func (k Kind) SteadyName(contentHash, family string) string {
	digits, _ := format.HashDigits(contentHash)
	sum := sha256.Sum256([]byte(family))
	return string(k) + "-" + digits + "-" + hex.EncodeToString(sum[:])[:familyDigits] + extensions[k]
}

// ParseName returns what the last element of a path says of a body, and whether it is a body's name.
// It knows the names of both [Kind.Name] and [Kind.SteadyName].
func ParseName(file string) (kind Kind, contentHash string, ok bool) {
	start, rest, _ := strings.Cut(path.Base(file), "-")
	kind = Kind(start)
	extension, known := extensions[kind]
	stem, complete := strings.CutSuffix(rest, extension)
	digits, family, steady := strings.Cut(stem, "-")
	contentHash = "sha256:" + digits
	_, isHash := format.HashDigits(contentHash)
	if !known || !complete || !isHash {
		return "", "", false
	}
	if steady && (kind == BundleBody || len(family) != familyDigits || strings.Trim(family, "0123456789abcdef") != "") {
		return "", "", false
	}
	return kind, contentHash, true
}

// HashOf returns the content hash in a body's name; "" if the path is not a body's.
func HashOf(file string) string {
	_, contentHash, _ := ParseName(file)
	return contentHash
}

// IsSteady reports whether a path ends in a name of [Kind.SteadyName].
func IsSteady(file string) bool {
	kind, contentHash, ok := ParseName(file)
	return ok && path.Base(file) != kind.Name(contentHash)
}

// Resolve returns the file that a tab requests for body, when the index is in the
// folder dir; both are slash-separated and relative to a root. It reports false
// for a body that is a URL, is an absolute path, or leads out of the root.
func Resolve(dir, body string) (string, bool) {
	u, err := url.Parse(body)
	if err != nil || u.IsAbs() || u.Host != "" || u.Path == "" || path.IsAbs(u.Path) ||
		strings.ContainsAny(u.Path, "\\\x00") {
		return "", false
	}
	file := path.Join(dir, u.Path)
	if file == "." || file == ".." || strings.HasPrefix(file, "../") {
		return "", false
	}
	return file, true
}

// A File is content on its way to a site. Open may be called many times.
type File struct {
	Path string // relative to the index; for a body that is only offered, its name
	Size int64
	Open func() (io.ReadCloser, error)

	// Digest is of a snapshot's live rows or of a seed's events; "" if it is not known.
	Digest string
	// Shared is zero unless the body has a steady name. The next body of its
	// family normally has these same bytes at the start of its own Shared.
	Shared Run
}

// A Run is a range of a file's bytes.
type Run struct {
	Offset int64 `json:"offset"`
	Length int64 `json:"length"`
}

// FileOf returns a file that holds data.
func FileOf(path string, data []byte) File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	return File{Path: path, Size: int64(len(data)), Open: open}
}
