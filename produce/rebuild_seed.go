package produce

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/verify"
)

// The reasons for which no database is made from a seed, beside those for which a tab would refuse that seed.
const (
	// NoSeed means that the site was read, and has no seed of that stream. A host's failure is never this.
	NoSeed = "no-seed"
	// SeveralStreams means that the site has seeds of several streams. Choose one with --stream.
	SeveralStreams = "several-streams"
	// WithdrawnSeed means that a rollback or a correction declared the seed's logs wrong.
	WithdrawnSeed = "withdrawn-seed"
	// UnusableSeed means that etherfold could not fold the seed: an event lacks a column, the stream has filters, or
	// --source gives another stream.
	UnusableSeed = "unusable-seed"
)

// SeedRebuildOptions say which seed [RebuildFromSeed] takes.
type SeedRebuildOptions struct {
	Stream  string // its digest, or the start of it. It may be empty if only one seed is published
	Indexer string // the name that `etherfold build` will be given. By default the one in the seed, or "default"
	// Source, if not nil, must be the seed's, and the seed must reach back to its first block.
	// Without it, the seed must reach back to the lowest start block of its own events.
	Source *identity.Source
	// Keys, if there are any, must have signed the seed. Whatever is folded from it will be signed in turn.
	Keys     signature.Keys
	Limits   format.Limits
	Progress Progress
}

// RebuildFromSeed writes a fresh database, as [Database.Rebuild] does, with the logs of a published seed and
// no state. The next `etherfold build` folds those logs, and fetches only the blocks that follow them.
// A seed that is unsound or withdrawn is refused. A failure leaves no file.
func RebuildFromSeed(ctx context.Context, out string, site verify.Site, o SeedRebuildOptions) (*Rebuilt, error) {
	path, err := newFile(out)
	if err != nil {
		return nil, err
	}
	stream, entry, err := findSeed(ctx, site, o)
	if err != nil {
		return nil, err
	}
	if err := checkNotWithdrawn(ctx, site, entry, o.Limits); err != nil {
		return nil, err
	}
	if err := checkSigned(ctx, site, entry, o); err != nil {
		return nil, err
	}
	const checking = "checking the seed"
	o.Progress.tell(checking, 0)
	rebuilt := newRebuilt(path)
	checked := false
	err = verify.ReadSeed(ctx, site, stream, entry, o.Limits, func(head *seed.Head, document io.Reader) error {
		o.Progress.tell(checking, 1)
		checked = true
		origin, err := usableOrigin(head, o)
		if err != nil {
			return err
		}
		rebuilt.Streams = []RebuiltStream{{
			Indexer:  origin.Indexer,
			Stream:   stream,
			Coverage: entry.Coverage,
			Events:   entry.Events,
			Finality: new(origin.Config.Finality()),
		}}
		fill := func(w *sqlconn.Writer) error { return o.storeSeed(ctx, w, head, origin, document) }
		rebuilt.Bytes, err = createDatabase(ctx, path, fill)
		return err
	})
	if !checked {
		o.Progress.tell(checking, 1)
		if errors.Is(err, fs.ErrNotExist) {
			err = format.Refuse(verify.BodyMissing, "its body is missing (%v)", err)
		}
	}
	if err != nil {
		return nil, aboutSeed(stream, err)
	}
	return rebuilt, nil
}

func findSeed(
	ctx context.Context, site verify.Site, o SeedRebuildOptions,
) (stream string, entry index.Seed, err error) {
	const fix = "A seed is published by `efgit publish --seed`. Without one, `etherfold build` fetches the whole history."
	ix, err := verify.ReadIndex(ctx, site, o.Limits)
	if errors.Is(err, fs.ErrNotExist) {
		return "", entry, format.Refuse(NoSeed, "nothing is published there (%v)", err).
			Suggest("Check where it is. " + fix)
	}
	if err != nil {
		return "", entry, err
	}
	streams, matches := []string{}, []string{}
	for key, e := range ix.Seeds() {
		streams = append(streams, key)
		if strings.HasPrefix(key, strings.ToLower(o.Stream)) {
			matches = append(matches, key)
			stream, entry = key, e
		}
	}
	switch {
	case len(streams) == 0:
		err = format.Refuse(NoSeed, "no seed is published").Suggest(fix).With("streams", streams)
	case len(matches) == 0:
		err = format.Refuse(NoSeed, "no seed of stream %s is published", o.Stream).
			Suggest("There are seeds of: %s.", strings.Join(streams, ", ")).With("streams", streams)
	case len(matches) > 1:
		err = format.Refuse(SeveralStreams, "there are seeds of the streams %s", strings.Join(matches, ", ")).
			Suggest("Choose one with --stream. `efgit identity --source` prints an app's.").With("streams", matches)
	}
	return stream, entry, err
}

// aboutSeed names the seed in the first of its faults.
func aboutSeed(stream string, err error) error {
	fault, ok := errors.AsType[*format.Refusal](err)
	if !ok || fault.Reason == FileExists {
		return err
	}
	fault.Problem = "the seed of stream " + stream + " cannot be used: " + fault.Problem
	fault.Fix = cmp.Or(fault.Fix, "Rebuild from another copy, or let `etherfold build` fetch the whole history.")
	return fault.With("stream", stream)
}
