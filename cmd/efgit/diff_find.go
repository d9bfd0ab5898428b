package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

// A snapshotFinder finds the snapshots that a command line names. It opens the publication only if one is in it.
type snapshotFinder struct {
	flags  *sourceFlags
	c      *console
	source *source
}

// A found snapshot has a name for people.
type found struct {
	name string
	body verify.Body
}

func (f *snapshotFinder) close() {
	if f.source != nil {
		f.source.close()
	}
}

func (f *snapshotFinder) find(ctx context.Context, given string) (_ found, err error) {
	if _, err := os.Stat(
		given,
	); err == nil || verify.IsURL(given) || strings.ContainsAny(given, `/\`) ||
		strings.HasSuffix(given, ".gz") {
		return f.atLocation(ctx, given)
	}
	if f.source == nil {
		if f.source, err = f.flags.open(ctx, f.c); err != nil {
			return found{}, err
		}
	}
	if generation, commit, ok := strings.Cut(given, "@"); ok {
		return f.atCommit(ctx, commit, generation)
	}
	if preview, generation, ok := strings.Cut(given, ":"); ok {
		return f.inPreview(ctx, preview, generation)
	}
	if strings.Trim(strings.ToLower(given), "0123456789abcdef") != "" {
		return f.inPreview(ctx, given, "")
	}
	snapshot, err := f.inPreview(ctx, f.flags.Preview, given)
	if f.source.tip != nil && (format.Reason(err) == gitlayout.UnknownGeneration || errors.Is(err, fs.ErrNotExist)) {
		if committed, other := f.atCommit(ctx, given, ""); format.Reason(other) != gitlayout.UnknownCommit {
			return committed, other
		}
		err = format.Refuse(gitlayout.UnknownGeneration, "%s is neither a generation nor a commit of %s", given, f.source.name).
			Suggest("`efgit log` lists both.")
	}
	return snapshot, err
}

const production = "production"

func (f *snapshotFinder) inPreview(ctx context.Context, name, generation string) (found, error) {
	preview := name
	if name = cmp.Or(name, production); name == production {
		preview = ""
	}
	site, err := f.source.site(preview)
	if err != nil {
		return found{}, err
	}
	return f.inSite(ctx, site, generation, name)
}

func (f *snapshotFinder) inSite(ctx context.Context, site verify.Site, generation, where string) (found, error) {
	ix, err := verify.ReadIndex(ctx, site, f.flags.limits())
	if err != nil {
		return found{}, err
	}
	generation, e, err := pickGeneration(ix, generation)
	return found{"generation " + generation + " in " + where, verify.BodyOf(site, e.Body, e.ContentHash)}, err
}

// atCommit takes, unless a generation is named, the snapshot that the commit published.
func (f *snapshotFinder) atCommit(ctx context.Context, commit, generation string) (found, error) {
	if f.source.branch == nil {
		return found{}, usagef("a commit needs --repo")
	}
	tip, err := f.source.branch.At(ctx, commit)
	if err != nil {
		return found{}, err
	}
	preview := f.flags.Preview
	for r, err := range tip.Log(ctx, 1) {
		if err != nil {
			return found{}, err
		}
		if generation == "" && r.Commit == tip.Commit() && r.Body != "" {
			generation, preview = r.Generation, r.Preview
		}
		break //nolint:staticcheck // only the newest record can be this commit's
	}
	return f.inSite(ctx, tip.Site(preview), generation, "commit "+format.Short(tip.Commit()))
}

func (f *snapshotFinder) atLocation(ctx context.Context, location string) (found, error) {
	name, fetcher := verify.Printable(location), f.flags.fetcher()
	if info, err := os.Stat(
		location,
	); err == nil && info.IsDir() || strings.HasSuffix(name, "/") ||
		strings.HasSuffix(name, ".json") {
		site, err := fetcher.Site(location, "")
		if err != nil {
			return found{}, err
		}
		return f.inSite(ctx, site, "", name)
	}
	_, contentHash, _ := index.ParseName(name)
	return found{
		name,
		verify.Body{
			ContentHash: contentHash,
			Open:        func(ctx context.Context) (io.ReadCloser, error) { return fetcher.Open(ctx, location) },
		},
	}, nil
}
