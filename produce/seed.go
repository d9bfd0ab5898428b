package produce

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
)

// complete adds the stream's coverage to an origin, or says why the stream can give no seed.
func (s *stream) complete(ctx context.Context, origin seed.Origin) (seed.Origin, error) {
	stored, err := s.coverage(ctx)
	switch {
	case err != nil:
		return origin, err
	case stored == nil:
		return origin, s.unstored("the database does not store it")
	case stored.lastToBlock < origin.ToBlock:
		return origin, s.unstored("it is stored through block %d, below the cut, %d", stored.lastToBlock, origin.ToBlock).
			With("storedTo", stored.lastToBlock).
			With("cut", origin.ToBlock)
	}
	origin.Source, origin.FromBlock = stored.source, stored.startBlock
	return origin, cmp.Or(s.checkIdentity(origin), s.checkTable(ctx))
}

func (s *stream) checkIdentity(origin seed.Origin) error {
	const fix = "Publish without --seed, or run a current etherfold on the database once: each batch records the source again."
	hashes, err := identity.ParseHashes(origin.Source, format.Limits{})
	if err != nil || slices.ContainsFunc(hashes, func(h identity.SourceHash) bool { return h.StreamHash == "" }) {
		const problem = "stream %s is stored without the streamHash of each part of its source, which a tab needs to admit a seed"
		return format.Refuse(NoStreamIdentity, problem, s.digest).Suggest(fix).With("stream", s.digest)
	}
	if stored := identity.Stream(hashes, origin.Config); stored != s.digest {
		return format.Refuse(NoStreamIdentity, "the source stored with stream %s is that of stream %s", s.digest, stored).
			Suggest(fix).
			With("stream", s.digest).
			With("storedStream", stored)
	}
	return nil
}

func (s *stream) seedBlocks() index.Coverage {
	return index.Coverage{FromBlock: s.origin.FromBlock, ToBlock: s.origin.ToBlock}
}

// writeSeed writes the whole seed, and then refuses it if a tab would.
func (s *stream) writeSeed(ctx context.Context, doc *document, written *trail) error {
	w, err := seed.NewWriter(doc, s.origin)
	if err != nil {
		return err
	}
	coherence := seed.NewCoherence(s.origin.FromBlock, s.origin.ToBlock)
	defer coherence.Close()
	var firstFault error
	add := func(event *seed.Event) error {
		written.add(event)
		if firstFault == nil {
			firstFault = cmp.Or(coherence.Add(event), s.checkSize(event))
		}
		return w.Add(event)
	}
	err = doc.share(w.Flush, func() error { return s.eachEvent(ctx, s.seedBlocks(), add) })
	_, endErr := w.Finish()
	// A stream that was dropped meanwhile reads as a short one.
	_, gone := s.complete(ctx, s.origin)
	err = cmp.Or(gone, firstFault, err, endErr, coherence.Finish())
	if refusal, ok := errors.AsType[*format.Refusal](err); ok && refusal.Reason == seed.Incoherent {
		refusal.Problem = "a tab would refuse the seed of stream " + s.digest + ": " + refusal.Problem
		return refusal.Suggest("The stored stream is damaged. Publish without --seed, or index it again.")
	}
	return err
}

// checkSize refuses an event that a reader would not take.
func (s *stream) checkSize(event *seed.Event) error {
	const otherMembers = 2048 // more than all of them together
	limit := s.options.Limits.OrDefault().Line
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
