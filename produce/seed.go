package produce

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
)

// A stream is the stored logs that a seed is made from.
type stream struct {
	storedStream
	origin  seed.Origin
	limits  format.Limits
	written atomic.Pointer[trail] // nil until the seed has been made
}

// openStream completes an origin from the stream's coverage, or says why it can give no seed.
func (db *Database) openStream(ctx context.Context, origin seed.Origin) (*stream, error) {
	s := &stream{storedStream: storedStream{db: db, indexer: origin.Indexer, digest: origin.Stream}, origin: origin}
	stored, err := db.coverageOf(ctx, s.indexer, s.digest)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
		return nil, s.unstored("the database does not store it")
	case stored.lastToBlock < origin.ToBlock:
		return nil, s.unstored("it is stored through block %d, below the cut, %d", stored.lastToBlock, origin.ToBlock).
			With("storedTo", stored.lastToBlock).
			With("cut", origin.ToBlock)
	}
	s.origin.Source, s.origin.FromBlock = stored.source, stored.startBlock
	if err := s.checkIdentity(); err != nil {
		return nil, err
	}
	if err := s.checkTable(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) checkIdentity() error {
	const fix = "Publish without --seed, or run a current etherfold on the database once: each batch records the source again."
	hashes, err := identity.ParseHashes(s.origin.Source, format.Limits{})
	if err != nil || slices.ContainsFunc(hashes, func(h identity.SourceHash) bool { return h.StreamHash == "" }) {
		const problem = "stream %s is stored without the streamHash of each part of its source, which a tab needs to admit a seed"
		return format.Refuse(NoStreamIdentity, problem, s.digest).Suggest(fix).With("stream", s.digest)
	}
	if stored := identity.Stream(hashes, s.origin.Config); stored != s.digest {
		return format.Refuse(NoStreamIdentity, "the source stored with stream %s is that of stream %s", s.digest, stored).
			Suggest(fix).
			With("stream", s.digest).
			With("storedStream", stored)
	}
	return nil
}

// writeCoherent writes the seed, unless a tab would refuse it.
func (s *stream) writeCoherent(ctx context.Context, doc *document) (*trail, error) {
	coherence := seed.NewCoherence(s.origin.FromBlock, s.origin.ToBlock)
	defer coherence.Close()
	written, err := s.write(ctx, doc, coherence.Add)
	if err == nil {
		err = coherence.Finish()
	}
	// A stream that was dropped meanwhile reads as a short one.
	if _, gone := s.db.openStream(ctx, s.origin); gone != nil {
		return nil, gone
	}
	if refusal, ok := errors.AsType[*format.Refusal](err); ok && refusal.Reason == seed.Incoherent {
		refusal.Problem = "a tab would refuse the seed of stream " + s.digest + ": " + refusal.Problem
		return nil, refusal.Suggest("The stored stream is damaged. Publish without --seed, or index it again.")
	}
	return written, err
}

func (s *stream) write(ctx context.Context, doc *document, check func(*seed.Event) error) (*trail, error) {
	w, err := seed.NewWriter(doc, s.origin)
	if err != nil {
		return nil, err
	}
	if err := w.Flush(); err != nil {
		return nil, err
	}
	doc.beginShared()
	written := &trail{}
	blocks := index.Coverage{FromBlock: s.origin.FromBlock, ToBlock: s.origin.ToBlock}
	err = s.eachEvent(ctx, blocks, func(event *seed.Event) error {
		if err := check(event); err != nil {
			return err
		}
		if err := s.checkSize(event); err != nil {
			return err
		}
		written.add(event)
		return w.Add(event)
	})
	if err != nil {
		return nil, err
	}
	if err := w.Flush(); err != nil {
		return nil, err
	}
	doc.endShared()
	_, err = w.Finish()
	return written, err
}

// checkSize refuses an event that a reader would not take.
func (s *stream) checkSize(event *seed.Event) error {
	const otherMembers = 2048 // more than all of them together
	limit := s.limits.OrDefault().Line
	if int64(len(event.Data))+otherMembers <= limit {
		return nil
	}
	text, err := json.Marshal(event)
	if err != nil || int64(len(text)) < limit {
		return err
	}
	const problem = "log %d of block %d makes an event of %d bytes, and readers take less than %d"
	return format.Refuse(format.TooLarge, problem, event.LogIndex, event.BlockNumber, len(text), limit).
		Suggest("Publish without --seed, or raise --max-line-size here and for every reader.").
		With("limit", limit)
}
