package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
)

// The reasons of faults that lie between a body and its entry.
const (
	// EntryMismatch means that an entry does not say what its key or its body says.
	EntryMismatch = "entry-mismatch"
	// InsideReorgWindow means that a seed reaches blocks that were not final.
	InsideReorgWindow = "inside-reorg-window"
)

// checkSnapshot replays a generation's body, and checks it against its name and its entry. A missing body gives
// an error that is fs.ErrNotExist. Faults are refusals, joined. The reader is nil if the head could not be read.
func checkSnapshot(
	ctx context.Context, site Site, generation string, e index.Snapshot, limits format.Limits,
) (*snapshot.Reader, error) {
	var r *snapshot.Reader
	err := BodyOf(site, e.Body, e.ContentHash).readSnapshot(ctx, limits, func(opened *snapshot.Reader) error {
		r = opened
		return r.Replay(func(format.Block, iter.Seq[snapshot.Change]) error { return nil })
	})
	key := agree("its key", generation, "stream and processor give", identity.Generation(e.Stream, e.Processor))
	err = errors.Join(err, checkName(e.Body, e.ContentHash), key)
	if r == nil {
		return nil, err
	}
	return r, errors.Join(
		err,
		agree("processor", e.Processor, "body has", r.Head.Processor),
		agree("takenAt", e.TakenAt, "body has", r.Head.TakenAt),
		agree("floor", e.Floor, "body has", r.Head.Floor),
		agree("cut", e.Cut, "body's cursor has", r.Cursor.LastToBlock),
	)
}

// checkSeed is checkSnapshot for a stream's seed, under every rule of a tab that does not depend on the app.
func checkSeed(ctx context.Context, site Site, stream string, e index.Seed, limits format.Limits) (*seed.Head, error) {
	s, head, faults := openSeed(ctx, site, stream, e, limits)
	if s == nil {
		return nil, faults
	}
	defer s.close()
	return head, errors.Join(faults, s.again(ctx, limits, head.Check))
}

// ReadSeed checks a seed's hash, head and entry, and not its events. If they pass it gives use the head, and the
// document for [seed.Head.Check] or [seed.Head.Each]. Those are the very bytes that were hashed.
func ReadSeed(
	ctx context.Context,
	site Site,
	stream string,
	e index.Seed,
	limits format.Limits,
	use func(*seed.Head, io.Reader) error,
) error {
	s, head, faults := openSeed(ctx, site, stream, e, limits)
	if s != nil {
		defer s.close()
	}
	if faults != nil {
		return faults
	}
	return s.again(ctx, limits, func(document io.Reader, _ format.Limits) error { return use(head, document) })
}

// openSeed checks a seed's hash, head and entry. If the head could be read it returns a spool, which the caller closes.
func openSeed(
	ctx context.Context,
	site Site,
	stream string,
	e index.Seed,
	limits format.Limits,
) (*spool, *seed.Head, error) {
	ofEntry := errors.Join(checkName(e.Body, e.ContentHash), agree("its key", stream, "stream is", e.Stream))
	s, err := spoolOf(ctx, BodyOf(site, e.Body, e.ContentHash), limits, true)
	if err != nil {
		return nil, nil, errors.Join(err, ofEntry)
	}
	head, err := s.head(ctx, limits)
	if head == nil {
		s.close()
		return nil, nil, errors.Join(ofEntry, err)
	}
	stated := fmt.Sprintf("[%d %d]", e.Coverage.FromBlock, e.Coverage.ToBlock)
	covered := fmt.Sprintf("[%.f %.f]", head.FromBlock, head.ToBlock)
	return s, head, errors.Join(
		ofEntry,
		err,
		checkDepth(head.ChainHead, head.ToBlock, head.Finality),
		agree("stream", e.Stream, "body has", head.Stream),
		agree("events", e.Events, "body has", head.Events),
		agree("coverage", stated, "body has", covered),
	)
}

// CheckName checks that a body which no entry names, such as a bundle or a superseded snapshot, hashes to its name.
func CheckName(ctx context.Context, site Site, path string, limits format.Limits) error {
	kind, contentHash, ok := index.ParseName(path)
	if !ok {
		return format.Refuse(HashMismatch, "%s is not the name of a body", path)
	}
	if kind == index.BundleBody {
		_, err := readBundle(ctx, site, path)
		return err
	}
	return BodyOf(site, path, contentHash).check(ctx, limits)
}

// readBundle reads a stored bundle, whose very bytes must hash to its name: a tab inflates none.
func readBundle(ctx context.Context, site Site, path string) ([]byte, error) {
	file, err := site.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	code, err := io.ReadAll(io.LimitReader(file, bundle.MaxSize+1))
	if err != nil {
		return nil, err
	}
	_, processor, _ := index.ParseName(path)
	return code, checkHash(identity.Processor(code), processor)
}

func checkName(path, contentHash string) error {
	if _, ok := format.HashDigits(contentHash); !ok {
		return format.Refuse(EntryMismatch, "the entry's contentHash, %q, is not one", contentHash)
	}
	if _, named, ok := index.ParseName(path); ok {
		return agree("contentHash", contentHash, "body is named as", named)
	}
	return nil
}

func agree[T comparable](member string, stated T, other string, actual T) error {
	if stated == actual {
		return nil
	}
	return format.Refuse(EntryMismatch, "the entry has %v as %s, and its %s %v", stated, member, other, actual)
}

func checkDepth(chainHead, last, finality float64) error {
	if chainHead-last >= finality {
		return nil
	}
	const problem = "it reaches block %.f, and with the chain at %.f a finality of %.f allows no more than %.f"
	return format.Refuse(InsideReorgWindow, problem, last, chainHead, finality, chainHead-finality)
}
