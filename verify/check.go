package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/layout"
)

// The reasons of faults that lie between a body and its entry.
const (
	// EntryMismatch means that an entry does not say what its key or its body says.
	EntryMismatch = "entry-mismatch"
	// InsideReorgWindow means that a seed reaches blocks that were not final.
	InsideReorgWindow = "inside-reorg-window"
	// UnsoundBody means that a body that would be passed on does not verify.
	UnsoundBody = "unsound-body"
)

// CheckEntry refuses as [UnsoundBody] an entry whose body a tab could not start from.
func CheckEntry(ctx context.Context, site Site, e index.Entry, limits format.Limits) error {
	c := entryCheck{new(Report), Options{Limits: limits}, site, e}
	err := c.run(ctx)
	for _, f := range c.Faults {
		if f.Reason != WrongType {
			return format.Refuse(UnsoundBody, "%s, the body of %s, is not sound: %s", e.Body(), e, f.Message).
				Suggest("`efgit verify` says more.")
		}
	}
	return err
}

// ReadSeed checks a seed's hash, head and entry, and not its events. If they pass it gives use the head, and the
// document for [seed.Head.Check] or [seed.Head.Each]. Those are the very bytes that were hashed.
func ReadSeed(
	ctx context.Context, site Site, stream string, e index.Seed, limits format.Limits,
	use func(*seed.Head, io.Reader) error,
) error {
	return readSeed(ctx, BodyOf(site, e.Body, e.ContentHash), limits, func(s spooledSeed) error {
		entry := index.Entry{Key: stream, IsSeed: true, Seed: e}
		if err := errors.Join(checkNames(entry), checkSeedHead(e, s.Head)); err != nil {
			return err
		}
		return use(s.Head, s.document())
	})
}

// CheckName checks that a body which no entry names, such as a bundle or a superseded snapshot, hashes to its name.
func CheckName(ctx context.Context, site Site, path string, limits format.Limits) error {
	kind, contentHash, ok := index.ParseName(path)
	if !ok {
		return format.Refuse(HashMismatch, "%s is not the name of a body", path)
	}
	if kind == index.BundleBody {
		_, err := ReadBundle(ctx, BodyOf(site, path, contentHash))
		return err
	}
	return BodyOf(site, path, contentHash).check(ctx, limits)
}

// An entryCheck reports the faults of one entry and its body.
type entryCheck struct {
	*Report
	Options
	site  Site
	entry index.Entry
}

func (c entryCheck) run(ctx context.Context) error {
	body := BodyOf(c.site, c.entry.Body(), c.entry.ContentHash())
	if c.entry.IsSeed {
		return c.note(readSeed(ctx, body, c.Limits, c.checkSeed), checkNames(c.entry))
	}
	var r *snapshot.Reader
	err := ReadSnapshot(ctx, body, c.Limits, func(opened *snapshot.Reader) error {
		r = opened
		return eachChange(r, func(int64, snapshot.Change) error { return nil })
	})
	if err := c.note(err, checkNames(c.entry)); err != nil || r == nil {
		return err
	}
	return c.checkSnapshot(ctx, r)
}

func (c entryCheck) note(found ...error) error {
	return c.Note(c.entry.Body(), BodyMissing, errors.Join(found...))
}

// checkSeed applies every rule of a tab that does not depend on the app.
func (c entryCheck) checkSeed(s spooledSeed) error {
	if first := s.FirstEventBlock(); s.FromBlock > float64(first) {
		const late = "it starts at block %.f, and its stream at block %d, so a tab refuses it as " + DoesNotReachBack +
			", and no database can be rebuilt from it. Publish the seed of a database that has every log."
		c.Warn(LateSeed, c.entry.Body(), late, s.FromBlock, first)
	}
	return errors.Join(checkSeedHead(c.entry.Seed, s.Head), s.Check(s.document(), c.Limits))
}

// checkSnapshot checks a replayed snapshot against its entry and its processor.
func (c entryCheck) checkSnapshot(ctx context.Context, r *snapshot.Reader) error {
	e := c.entry.Snapshot
	_ = c.note( // none is a failure
		agree("processor", e.Processor, "body has", r.Head.Processor),
		agree("takenAt", e.TakenAt, "body has", r.Head.TakenAt),
		agree("floor", e.Floor, "body has", r.Head.Floor),
		agree("cut", e.Cut, "body's cursor has", r.Cursor.LastToBlock),
	)
	if r.Stray != "" {
		c.Fault(WrongType, e.Body, "%s", r.Stray)
	}
	code, err := c.storedBundle(ctx, e.Processor)
	if c.Bundle != nil && identity.Processor(c.Bundle) == e.Processor {
		code = c.Bundle
	}
	if err != nil || code == nil {
		return err
	}
	declared, err := Entities(ctx, code)
	if err != nil {
		return c.Note(index.BundleBody.Name(e.Processor), "", err)
	}
	if changes := declarationChanges(declared, r.Entities); changes != nil {
		c.Fault(DeclarationMismatch, e.Body, "against its processor's declarations: %s", strings.Join(changes, "; "))
	}
	return nil
}

// storedBundle returns a processor's bundle if it is to be looked for, and the site has a sound one.
func (c entryCheck) storedBundle(ctx context.Context, processor string) ([]byte, error) {
	if _, ok := format.HashDigits(processor); !ok || !c.StoredBundles {
		return nil, nil
	}
	for _, path := range (layout.Layout{}).BodyPaths(index.BundleBody.Name(processor)) {
		code, err := ReadBundle(ctx, BodyOf(c.site, path, processor))
		if !errors.Is(err, fs.ErrNotExist) {
			c.Bundles++
			return code, c.Note(path, "", err)
		}
	}
	return nil, nil
}

// checkNames checks an entry against its own key, and against the name of its body.
func checkNames(e index.Entry) error {
	key := agree("its key", e.Key, "stream is", e.Seed.Stream)
	if !e.IsSeed {
		generation := identity.Generation(e.Snapshot.Stream, e.Snapshot.Processor)
		key = agree("its key", e.Key, "stream and processor give", generation)
	}
	if _, ok := format.HashDigits(e.ContentHash()); !ok {
		return errors.Join(
			format.Refuse(EntryMismatch, "the entry's contentHash, %q, is not one", e.ContentHash()),
			key,
		)
	}
	if _, named, ok := index.ParseName(e.Body()); ok {
		return errors.Join(agree("contentHash", e.ContentHash(), "body is named as", named), key)
	}
	return key
}

func checkSeedHead(e index.Seed, head *seed.Head) error {
	stated := fmt.Sprintf("[%d %d]", e.Coverage.FromBlock, e.Coverage.ToBlock)
	covered := fmt.Sprintf("[%.f %.f]", head.FromBlock, head.ToBlock)
	return errors.Join(
		checkDepth(head.ChainHead, head.ToBlock, head.Finality),
		agree("stream", e.Stream, "body has", head.Stream),
		agree("events", e.Events, "body has", head.Events),
		agree("coverage", stated, "body has", covered),
	)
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
