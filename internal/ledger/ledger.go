// Package ledger reads and writes the files that efgit keeps beside an index,
// since it adds nothing to the index itself: efgit.json and efgit-withdrawn.json.
//
// Every run and every returning tab reads the ledger, so nothing in it grows with
// the number of publications. docs/design.md describes its members.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// The layouts of a branch. A branch keeps the first until it has something that an older release would misread.
const (
	FirstLayout  = 1
	NewestLayout = 2 // withdrawals, labels and steady names
)

// The reasons for which a ledger is refused.
const (
	Unreadable  = "unreadable-ledger"
	NewerLayout = "newer-layout"
)

// A Ledger is an efgit.json. Its maps are never nil.
type Ledger struct {
	Layout int `json:"layout"`
	// Bytes is the size of the bodies in this folder, those of previews apart.
	Bytes       int64                 `json:"bytes"`
	Pins        map[string]Pin        `json:"pins,omitempty"`        // by content hash
	Holds       map[string]Hold       `json:"holds,omitempty"`       // by generation
	Digests     map[string]Digest     `json:"digests,omitempty"`     // by generation, or by a seed's stream
	Withdrawals map[string]Withdrawal `json:"withdrawals,omitempty"` // by generation, or by a seed's stream
	Labels      map[string]string     `json:"labels,omitempty"`      // the generation of each
	Preview     *Preview              `json:"preview,omitempty"`

	unknown      unknownMembers
	layoutAsRead int
}

// A Pin keeps a body from being pruned.
type Pin struct {
	Note  string    `json:"note,omitempty"`
	Since time.Time `json:"since"`
}

// A Hold keeps a generation's entry where a rollback put it.
type Hold struct {
	Commit string         `json:"commit"` // the one that it was rolled back to
	Since  time.Time      `json:"since"`
	Note   string         `json:"note,omitempty"`
	Entry  index.Snapshot `json:"entry"`
}

// A Digest is what the ledger knows of the body of one entry.
// It is ignored once another tool has given the entry another content hash.
type Digest struct {
	ContentHash string  `json:"contentHash"`
	Digest      string  `json:"digest,omitempty"` // of its rows or events
	Shared      *Shared `json:"shared,omitempty"`
}

// Shared is the run of a body's bytes that the next body can share, so that a delta needs no download.
type Shared struct {
	index.Run
	SHA256 string `json:"sha256"` // of the run
	Blob   string `json:"blob"`   // git's id of the whole body
	Size   int64  `json:"size"`   // of the whole body
}

// New returns an empty ledger.
func New() *Ledger {
	l := &Ledger{Layout: FirstLayout}
	l.makeMaps()
	return l
}

func (l *Ledger) makeMaps() {
	l.Pins = orEmpty(l.Pins)
	l.Holds = orEmpty(l.Holds)
	l.Digests = orEmpty(l.Digests)
	l.Withdrawals = orEmpty(l.Withdrawals)
	l.Labels = orEmpty(l.Labels)
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// A Site holds an index and the files beside it. A missing file gives an error that is fs.ErrNotExist.
type Site interface {
	Open(ctx context.Context, path string) (io.ReadCloser, error)
}

// Load reads the ledger beside a site's index. A site with none has an empty one.
func Load(ctx context.Context, site Site, limits format.Limits) (*Ledger, error) {
	r, err := site.Open(ctx, layout.LedgerName)
	if errors.Is(err, fs.ErrNotExist) {
		return New(), nil
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return Read(r, layout.LedgerName, limits)
}

// Read reads a ledger. Its refusals call it file.
func Read(r io.Reader, file string, limits format.Limits) (*Ledger, error) {
	data, err := readText(r, file, limits)
	if err != nil {
		return nil, err
	}
	l := new(Ledger)
	err = json.Unmarshal(data, l)
	// A later layout may give a member another type, so this comes before err.
	if l.Layout > NewestLayout {
		return nil, format.Refuse(NewerLayout,
			"%s has layout %d, and this efgit knows layout %d", file, l.Layout, NewestLayout).
			Suggest("Upgrade efgit.")
	}
	if err == nil && l.Layout < FirstLayout {
		err = errors.New(`it has no "layout"`)
	}
	if err != nil {
		return nil, unreadable(file, err)
	}
	l.makeMaps()
	l.layoutAsRead = l.Layout
	l.unknown = findUnknown(data, l.knownMembers())
	return l, nil
}

func readText(r io.Reader, file string, limits format.Limits) ([]byte, error) {
	capped := format.Cap(r, limits.OrDefault().Index, file, "--max-index-size")
	text, err := io.ReadAll(unicode.UTF8BOM.NewDecoder().Reader(capped))
	if err != nil {
		return nil, err
	}
	return text, format.CheckJSON(text, file, limits)
}

func unreadable(file string, cause error) error {
	return format.Refuse(Unreadable, "%s is not efgit's: %v", file, cause).
		Suggest("`efgit restore` puts back its last good version.")
}

// Encode returns the file's content, with the members that Read did not know.
// It first raises the layout if the ledger now has something that needs the newest.
func (l *Ledger) Encode() []byte {
	if l.needsNewestLayout() {
		l.Layout = NewestLayout
	}
	return indented(l.unknown.addTo(l.knownMembers()))
}

// LayoutRose reports whether Encode has given a ledger that older releases refuse, in place of none or of one that they read.
func (l *Ledger) LayoutRose() bool { return l.Layout > max(l.layoutAsRead, FirstLayout) }

func (l *Ledger) needsNewestLayout() bool {
	for _, digest := range l.Digests {
		if digest.Shared != nil {
			return true
		}
	}
	return len(l.Withdrawals) > 0 || len(l.Labels) > 0
}

func (l *Ledger) knownMembers() json.RawMessage {
	data, _ := json.Marshal(l) // only a year above 9999 fails, and no flag or ledger can give one
	return data
}

func indented(value any) []byte {
	data, _ := json.MarshalIndent(value, "", "\t") // every caller has strings, numbers or valid JSON
	return append(data, '\n')
}

// DigestOf returns the digest of a generation's or a stream's entry; "" if the ledger has none for that content hash.
func (l *Ledger) DigestOf(key, contentHash string) string {
	if known := l.Digests[key]; known.ContentHash == contentHash {
		return known.Digest
	}
	return ""
}

// Adopt adds the pins, holds and labels that other has and l lacks, and reports whether there were any.
// It takes other's preview too if l has none.
func (l *Ledger) Adopt(other *Ledger) bool {
	added := addMissing(l.Pins, other.Pins) + addMissing(l.Holds, other.Holds) + addMissing(l.Labels, other.Labels)
	if l.Preview == nil && other.Preview != nil {
		l.Preview = other.Preview
		added++
	}
	return added > 0
}

func addMissing[V any](to, from map[string]V) (added int) {
	for key, value := range from {
		if _, ok := to[key]; !ok {
			to[key] = value
			added++
		}
	}
	return added
}
