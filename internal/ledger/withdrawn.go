package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/publication"
)

// A Range is a [publication.Range] as the ledger has it. Apps that shipped before manifests read it.
type Range struct {
	FromCut int64   `json:"fromCut"`
	ToCut   int64   `json:"toCut"`
	Count   int     `json:"count"`
	Newest  *newest `json:"newest,omitempty"`
}

type newest struct {
	ContentHash string    `json:"contentHash"`
	Cut         int64     `json:"cut"`
	Digest      string    `json:"digest,omitempty"`
	BlockHash   string    `json:"blockHash,omitempty"`
	FromBlock   int64     `json:"fromBlock,omitempty"`
	SavedAt     time.Time `json:"savedAt,omitzero"`
}

func rangeOf(r publication.Range) Range {
	encoded := Range{FromCut: r.FromCut, ToCut: r.ToCut, Count: r.Count}
	if n := r.Newest; n.ContentHash != "" {
		encoded.Newest = &newest{n.ContentHash, n.Cut, n.Digest, n.BlockHash, n.FromBlock, n.Time}
	}
	return encoded
}

func (r Range) decoded() publication.Range {
	decoded := publication.Range{FromCut: r.FromCut, ToCut: r.ToCut, Count: r.Count}
	if n := r.Newest; n != nil {
		decoded.Newest = index.Revision{
			ContentHash: n.ContentHash, Cut: n.Cut, Digest: n.Digest, BlockHash: n.BlockHash, FromBlock: n.FromBlock,
			Time: n.SavedAt,
		}
	}
	return decoded
}

// A listFile is an efgit-withdrawn.json.
type listFile struct {
	ContentHashes []string                 `json:"contentHashes"` // which shipped apps read
	Withdrawals   []publication.Withdrawal `json:"withdrawals"`   // from layout 3 on
}

// EncodeList returns the content of efgit-withdrawn.json.
func EncodeList(s publication.State) ([]byte, error) {
	withdrawals, err := s.Withdrawals()
	file := listFile{[]string{}, append([]publication.Withdrawal{}, withdrawals...)}
	for _, w := range withdrawals {
		for _, body := range w.Bodies {
			file.ContentHashes = append(file.ContentHashes, body.ContentHash)
		}
	}
	slices.Sort(file.ContentHashes)
	file.ContentHashes = slices.Compact(file.ContentHashes)
	return indented(file), err
}

// readWithdrawals refuses as [Unreadable] a list that the ledger counts on and the site lacks.
func (l *Ledger) readWithdrawals(ctx context.Context, past publication.Past) ([]publication.Withdrawal, error) {
	if len(l.Withdrawals) == 0 {
		return nil, nil
	}
	data, err := readText(ctx, l.site, layout.WithdrawnName, l.limits)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(layout.WithdrawnName, errors.New("it is missing, although the ledger has withdrawals"))
	}
	if err != nil {
		return nil, err
	}
	var file listFile
	switch err := json.Unmarshal(data, &file); {
	case err != nil:
		return nil, unreadable(layout.WithdrawnName, err)
	case file.ContentHashes == nil:
		return nil, unreadable(layout.WithdrawnName, errors.New(`it has no "contentHashes"`))
	case file.Withdrawals != nil:
		return file.Withdrawals, nil
	}
	return l.withdrawalsOfHashes(file.ContentHashes, past)
}

// withdrawalsOfHashes reads the list of layout 2, which has one withdrawal for each line.
// It does not say whose each hash is, so one that the past does not know is given to every line that lacks some.
func (l *Ledger) withdrawalsOfHashes(hashes []string, past publication.Past) ([]publication.Withdrawal, error) {
	unclaimed := map[string]bool{}
	for _, contentHash := range hashes {
		unclaimed[contentHash] = true
	}
	var all []publication.Withdrawal
	for _, key := range sortedKeys(l.Withdrawals) {
		bodies, err := claim(unclaimed, past, key)
		if err != nil {
			return nil, err
		}
		if newest := l.Withdrawals[key].decoded().Newest; unclaimed[newest.ContentHash] {
			bodies = append(bodies, newest)
			delete(unclaimed, newest.ContentHash)
		}
		all = append(all, publication.Withdrawal{Key: key, Epoch: publication.BeforeEpochs, Bodies: bodies})
	}
	for i, w := range all {
		stored := l.Withdrawals[w.Key]
		if len(w.Bodies) >= stored.Count {
			continue
		}
		var unknown []index.Revision
		// Between them they must span the range, outside of which no reader looks at the list.
		cut := stored.FromCut
		for _, contentHash := range sortedKeys(unclaimed) {
			unknown = append(unknown, index.Revision{ContentHash: contentHash, Cut: cut})
			cut = stored.ToCut
		}
		all[i].Bodies = slices.Concat(unknown, w.Bodies)
	}
	return all, nil
}

// claim returns a line's past revisions whose hashes are among the unclaimed, and takes those from it.
func claim(unclaimed map[string]bool, past publication.Past, key string) ([]index.Revision, error) {
	if past == nil {
		return nil, nil
	}
	revisions, err := past.Revisions(key)
	var claimed []index.Revision
	for _, r := range revisions {
		if err == nil && unclaimed[r.ContentHash] {
			delete(unclaimed, r.ContentHash)
			r, err = past.WithDigest(r)
			claimed = append(claimed, r.Brief())
		}
	}
	return claimed, err
}
