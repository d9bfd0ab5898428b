package verify

import (
	"context"
	"encoding/json"
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// A spooledSeed is a seed in a temporary file, whose head has been read. A seed is read in
// several passes, and all must see the same bytes, whatever a host would answer to a second request.
type spooledSeed struct {
	*seed.Head
	contentHash string
	document    func() *content // for another pass
}

// readSeed checks a seed's hash and head, and gives it to use.
func readSeed(ctx context.Context, body Body, limits format.Limits, use func(spooledSeed) error) error {
	r, err := body.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	file, err := scratch.New()
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, format.Cap(r, limits.OrDefault().Inflated, "the body", "--max-inflated-size"))
	if err != nil {
		return err
	}
	s := spooledSeed{document: func() *content { return inflate(ctx, io.NewSectionReader(file, 0, size), limits) }}
	first := s.document()
	s.Head, err = seed.ReadHead(first, limits)
	if err := first.finish(body.ContentHash, err); err != nil {
		return err
	}
	s.contentHash = first.hash()
	return use(s)
}

// SeedEvents checks a seed's hash and labels, and then calls visit for each of its events.
func SeedEvents(ctx context.Context, body Body, limits format.Limits, visit func(*seed.Event) error) error {
	count := 0
	decode := func(text json.RawMessage, _ float64) error {
		count++
		var event seed.Event
		if err := json.Unmarshal(text, &event); err != nil {
			return format.Refuse(seed.Incoherent, "event %d is not a log: %v", count, err)
		}
		return visit(&event)
	}
	return readSeed(ctx, body, limits, func(s spooledSeed) error { return s.Each(s.document(), limits, decode) })
}

// SeedEntry returns the entry that a seed had when it was published, from its revision and its body.
func SeedEntry(ctx context.Context, site Site, r index.Revision, limits format.Limits) (index.Entry, error) {
	entry := index.Seed{
		Stream:      r.Stream,
		Body:        r.Body,
		ContentHash: r.ContentHash,
		Coverage:    r.Coverage(),
		SavedAt:     format.Time(r.Time),
	}
	err := SeedEvents(ctx, BodyOf(site, r.Body, r.ContentHash), limits, func(*seed.Event) error {
		entry.Events++
		return nil
	})
	return index.Entry{Key: r.Stream, IsSeed: true, Seed: entry}, err
}
