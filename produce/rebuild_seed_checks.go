package produce

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/verify"
)

func checkNotWithdrawn(ctx context.Context, site verify.Site, entry index.Seed, limits format.Limits) error {
	l, err := ledger.Load(ctx, site, limits)
	if err != nil {
		return err
	}
	withdrawn, err := l.State(ctx, nil).
		IsWithdrawn(index.Entry{Key: entry.Stream, IsSeed: true, Seed: entry}.Revision())
	if err != nil || !withdrawn {
		return err
	}
	return format.Refuse(WithdrawnSeed, "the seed of stream %s through block %d is withdrawn", entry.Stream, entry.Coverage.ToBlock).
		Suggest("Its logs were declared wrong. Let `etherfold build` fetch them again, into a new database.").
		With("stream", entry.Stream).
		With("contentHash", entry.ContentHash)
}

func checkSigned(ctx context.Context, site verify.Site, entry index.Seed, o SeedRebuildOptions) error {
	if !o.Keys.Any() {
		return nil
	}
	m, err := verify.ReadManifest(ctx, site, entry.Stream, o.Limits)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil && o.Keys.Signed(m.Text) && m.HasEntry(index.Entry{IsSeed: true, Seed: entry}.Text()) {
		return nil
	}
	return format.Refuse(signature.Unsigned, "none of the project's keys has signed the seed of stream %s", entry.Stream).
		Suggest("Run `efgit restore`, or let `etherfold build` fetch the logs again, into a new database.").
		With("stream", entry.Stream)
}

// usableOrigin refuses a seed that etherfold would silently ignore, or would fold into a wrong state.
func usableOrigin(head *seed.Head, o SeedRebuildOptions) (seed.Origin, error) {
	origin, err := head.Origin()
	if err != nil {
		return origin, format.Refuse(UnusableSeed, "%v", err)
	}
	origin.Indexer = cmp.Or(o.Indexer, origin.Indexer, "default")
	config := identity.Config{}.WithFinality(origin.Config.Finality())
	lacksStreamHash := func(h identity.SourceHash) bool { return h.StreamHash == "" }
	switch {
	case len(head.Source) == 0 || slices.ContainsFunc(head.Source, lacksStreamHash):
		return origin, format.Refuse(UnusableSeed, "its source lacks a streamHash, so no fold would find its logs")
	case identity.Stream(head.Source, config) != origin.Stream:
		const problem = "its stream config is %.200s, and `etherfold build` can be given only a finality"
		return origin, format.Refuse(UnusableSeed, problem, origin.Config)
	case o.Source != nil && identity.Stream(o.Source.Hashes, config) != origin.Stream:
		given := identity.Stream(o.Source.Hashes, config)
		return origin, format.Refuse(UnusableSeed, "--source gives stream %s, whose fold would ignore these logs", given).
			Suggest("Give the source that the seed was made with.").
			With("sourceStream", given)
	}
	first := head.FirstEventBlock()
	if o.Source != nil {
		first = o.Source.FromBlock
	}
	if origin.FromBlock > first {
		return origin, format.Refuse(verify.DoesNotReachBack, "it starts at block %d, and its source at %d", origin.FromBlock, first).
			Suggest("The logs between would be missing for good. If no contract starts that early, show it with --source.").
			With("fromBlock", origin.FromBlock).
			With("sourceFromBlock", first)
	}
	return origin, nil
}
