package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
)

// A Withdrawal covers all the withdrawn snapshots of one generation, or all the withdrawn seeds of one stream.
// A seed's cut is the last block of its coverage.
type Withdrawal struct {
	// Each of them has a cut in this range, but a body in the range may be good: the [List] decides.
	FromCut int64 `json:"fromCut"`
	ToCut   int64 `json:"toCut"`
	Count   int   `json:"count"`
	// Newest is the last that was published. It is nil if that is not known.
	Newest *WithdrawnBody `json:"newest,omitempty"`
}

// A WithdrawnBody is enough of a snapshot or a seed to recognise the database that it came from.
type WithdrawnBody struct {
	ContentHash string `json:"contentHash"`
	Cut         int64  `json:"cut"`
	Digest      string `json:"digest,omitempty"`
	BlockHash   string `json:"blockHash,omitempty"` // of a snapshot's takenAt
	FromBlock   int64  `json:"fromBlock,omitempty"` // of a seed's coverage
	// SavedAt is its entry's. It keeps a generation that was rolled back the [Ledger.Latest].
	SavedAt time.Time `json:"savedAt,omitzero"`
}

// Covers reports whether a body at this cut may be withdrawn.
func (w Withdrawal) Covers(cut int64) bool {
	return w.Count > 0 && w.FromCut <= cut && cut <= w.ToCut
}

// A List is an efgit-withdrawn.json: the content hash of every withdrawn body.
type List map[string]bool

type listFile struct {
	ContentHashes []string `json:"contentHashes"`
}

// LoadList reads the list beside production's index, unless the ledger has no withdrawal.
// A list that the ledger counts on and the site lacks is refused as [Unreadable].
func (l *Ledger) LoadList(ctx context.Context, site Site, limits format.Limits) (List, error) {
	list := List{}
	if len(l.Withdrawals) == 0 {
		return list, nil
	}
	r, err := site.Open(ctx, layout.WithdrawnName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(layout.WithdrawnName, errors.New("it is missing, although the ledger has withdrawals"))
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := readText(r, layout.WithdrawnName, limits)
	if err != nil {
		return nil, err
	}
	var file listFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, unreadable(layout.WithdrawnName, err)
	}
	if file.ContentHashes == nil {
		return nil, unreadable(layout.WithdrawnName, errors.New(`it has no "contentHashes"`))
	}
	for _, contentHash := range file.ContentHashes {
		list[contentHash] = true
	}
	return list, nil
}

// Encode returns the file's content.
func (list List) Encode() []byte {
	hashes := slices.AppendSeq([]string{}, maps.Keys(list))
	slices.Sort(hashes)
	return indented(listFile{hashes})
}

// IsWithdrawn reports whether a snapshot of a generation, or a seed of a stream, is withdrawn.
// It reads the list from production's site only if the ledger alone cannot tell.
func (l *Ledger) IsWithdrawn(
	ctx context.Context, site Site, key string, cut int64, contentHash string, limits format.Limits,
) (bool, error) {
	w := l.Withdrawals[key]
	if !w.Covers(cut) {
		return false, nil
	}
	if w.Newest != nil && w.Newest.ContentHash == contentHash {
		return true, nil
	}
	list, err := l.LoadList(ctx, site, limits)
	return list[contentHash], err
}

// Withdraw records a body of a generation or a stream. It becomes the newest, unless that was saved later.
func (l *Ledger) Withdraw(list List, key string, body WithdrawnBody) {
	w := l.Withdrawals[key]
	if w.Count == 0 {
		w.FromCut, w.ToCut = body.Cut, body.Cut
	}
	w.FromCut, w.ToCut = min(w.FromCut, body.Cut), max(w.ToCut, body.Cut)
	if !list[body.ContentHash] {
		list[body.ContentHash] = true
		w.Count++
	}
	if w.Newest == nil || !w.Newest.SavedAt.After(body.SavedAt) {
		w.Newest = &body
	}
	l.Withdrawals[key] = w
}

// Reinstate takes a body of a generation or a stream off the list, if it is on it.
func (l *Ledger) Reinstate(list List, key, contentHash string) {
	if !list[contentHash] {
		return
	}
	delete(list, contentHash)
	w := l.Withdrawals[key]
	w.Count--
	if w.Newest != nil && w.Newest.ContentHash == contentHash {
		w.Newest = nil
	}
	l.Withdrawals[key] = w
	if w.Count <= 0 {
		delete(l.Withdrawals, key)
	}
}
