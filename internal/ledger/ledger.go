// Package ledger reads and writes the files that efgit keeps beside an index,
// since it adds nothing to the index itself: efgit.json and efgit-withdrawn.json.
//
// Every run and every returning tab reads the ledger, so nothing in it grows with
// the number of publications. docs/formats.md describes its members.
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/publication"
)

// Layout is the layout that this release writes. The first had holds and pins, the second
// added withdrawals, labels and steady names, and the third epochs and manifests.
const Layout = 3

// The reasons for which a ledger is refused.
const (
	// Unreadable means that efgit.json or the list of withdrawn bodies is not valid. On a branch, run `efgit restore`.
	Unreadable = "unreadable-ledger"
	// NewerLayout means that a later efgit wrote the branch. Upgrade.
	NewerLayout = "newer-layout"
)

// A Ledger is an efgit.json. [Ledger.State] gives its meaning, and only [Ledger.Set] changes that.
type Ledger struct {
	Layout int `json:"layout"` // 0 if the site has no ledger
	// Bytes is the size of the bodies in this folder, those of previews apart.
	Bytes       int64                       `json:"bytes"`
	Pins        map[string]publication.Pin  `json:"pins,omitempty"`        // by content hash
	Holds       map[string]publication.Hold `json:"holds,omitempty"`       // by generation
	Digests     map[string]Digest           `json:"digests,omitempty"`     // by generation, or by a seed's stream
	Withdrawals map[string]Range            `json:"withdrawals,omitempty"` // by generation, or by a seed's stream
	Epochs      map[string]int64            `json:"epochs,omitempty"`      // likewise, if it is not 0
	Labels      map[string]string           `json:"labels,omitempty"`      // the generation of each
	Last        *Last                       `json:"last,omitempty"`
	Signed      map[string]bool             `json:"signed,omitempty"` // the generations and streams that have had a signed manifest
	Preview     *Preview                    `json:"preview,omitempty"`

	unknown unknownMembers
	site    index.Source // that has the list of withdrawals
	limits  format.Limits
	excused func(refusal error) // nil unless a list that is refused counts as empty
}

// A Digest is what the ledger knows of the body of one entry.
// It is ignored once another tool has given the entry another content hash.
type Digest struct {
	ContentHash string `json:"contentHash"`
	Digest      string `json:"digest,omitempty"` // of its rows or events
	// Copied says that the entry came from a directory or a site, with no rollback since.
	Copied bool    `json:"copied,omitempty"`
	Shared *Shared `json:"shared,omitempty"`
}

// Shared is the run of a body's bytes that the next body can share, so that a delta needs no download.
type Shared struct {
	index.Run
	SHA256 string `json:"sha256"` // of the run
	Blob   string `json:"blob"`   // git's id of the whole body
	Size   int64  `json:"size"`   // of the whole body
}

// New returns the ledger of a site that has none.
func New() *Ledger { return new(Ledger) }

// Load reads the ledger beside a site's index. A site with none has an empty one.
func Load(ctx context.Context, site index.Source, limits format.Limits) (*Ledger, error) {
	data, err := readText(ctx, site, layout.LedgerName, limits)
	if errors.Is(err, fs.ErrNotExist) {
		return New(), nil
	}
	if err != nil {
		return nil, err
	}
	l := &Ledger{site: site, limits: limits}
	err = json.Unmarshal(data, l)
	// A later layout may give a member another type, so this comes before err.
	if l.Layout > Layout {
		const problem = "%s has layout %d, and this efgit knows layout %d"
		return nil, format.Refuse(NewerLayout, problem, layout.LedgerName, l.Layout, Layout).Suggest("Upgrade efgit.")
	}
	if err == nil && l.Layout < 1 {
		err = errors.New(`it has no "layout"`)
	}
	if err != nil {
		return nil, unreadable(layout.LedgerName, err)
	}
	l.unknown = findUnknown(data, l.knownMembers())
	return l, nil
}

// Salvage is Load for a reader that must go on: a ledger or a list that is refused counts as an
// empty one, since a damaged publication is still worth reading. It tells excused, which may be nil.
func Salvage(ctx context.Context, site index.Source, limits format.Limits, excused func(error)) (*Ledger, error) {
	if excused == nil {
		excused = func(error) {}
	}
	l, err := Load(ctx, site, limits)
	l = cmp.Or(l, New())
	l.excused = excused
	return l, l.excuse(err)
}

func (l *Ledger) excuse(err error) error {
	if l.excused == nil || format.Reason(err) == "" {
		return err
	}
	l.excused(err)
	return nil
}

// MarkSigned records that a generation or a stream must have a signed manifest from now on.
func (l *Ledger) MarkSigned(key string) {
	if l.Signed == nil {
		l.Signed = map[string]bool{}
	}
	l.Signed[key] = true
}

// Encode returns the file's content, with the members that Load did not know.
func (l *Ledger) Encode() []byte { return indented(l.unknown.addTo(l.knownMembers())) }

func readText(ctx context.Context, site index.Source, file string, limits format.Limits) ([]byte, error) {
	r, err := site.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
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

func (l *Ledger) knownMembers() json.RawMessage {
	data, _ := json.Marshal(l) // only a year above 9999 fails, and no flag or ledger can give one
	return data
}

func indented(value any) []byte {
	data, _ := json.MarshalIndent(value, "", "\t") // every caller has strings, numbers or valid JSON
	return append(data, '\n')
}
