package main

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

// fetchFlags are the flags of a command that reads URLs.
type fetchFlags struct {
	Timeout duration `group:"Limits" placeholder:"DURATION" help:"End a request that is silent for this long, or lasts twenty times as long (30s)."`
}

func (f fetchFlags) fetcher() verify.Fetcher {
	return verify.Fetcher{Timeout: time.Duration(f.Timeout)}
}

// sourceFlags say which publication to read.
type sourceFlags struct {
	siteFlags
	Preview string `group:"Where" placeholder:"NAME" help:"A preview, such as pr-42, instead of production."`
}

// siteFlags say where production and its previews are.
type siteFlags struct {
	Repo string `group:"Where" xor:"source" placeholder:"REPO" help:"A URL, a path or a remote's name (origin)."`
	Dir  string `group:"Where" xor:"source" placeholder:"DIR" help:"A directory, instead of a branch."`
	URL  string `group:"Where" xor:"source" name:"url" placeholder:"URL" help:"A served index or its folder, instead of a branch."`
	branchFlags
	fetchFlags
	limitFlags
}

// A source is an opened publication.
type source struct {
	flags   *siteFlags
	name    string
	fetcher verify.Fetcher
	branch  *gitlayout.Branch // nil for a directory or a URL
	tip     *gitlayout.Tip
}

// open opens the publication, which the caller closes.
func (f *siteFlags) open(ctx context.Context, c *console) (_ *source, err error) {
	s := &source{flags: f, name: cmp.Or(verify.Printable(f.URL), f.Dir), fetcher: f.fetcher()}
	if f.URL != "" && !verify.IsURL(f.URL) {
		return nil, usagef("--url needs an http or https URL; for a directory use --dir")
	}
	if s.name != "" {
		return s, nil
	}
	o := f.options(c, cmp.Or(f.Repo, "origin"))
	o.Limits = f.limits()
	if s.branch, err = gitlayout.Open(ctx, o); err != nil {
		return nil, err
	}
	if s.tip, err = s.branch.Tip(ctx); err != nil {
		s.close()
		return nil, err
	}
	s.name = s.branch.String()
	return s, nil
}

func (s *source) close() {
	if s.branch != nil {
		_ = s.branch.Close() // it holds only connections and temporary files
	}
}

// site returns a preview's site, or production's for "".
func (s *source) site(preview string) (verify.Site, error) {
	if preview != "" {
		if err := gitlayout.CheckPreviewName(preview); err != nil {
			return nil, err
		}
	}
	switch f := s.flags; {
	case s.tip != nil:
		return s.tip.Site(preview), nil
	case f.URL != "":
		return s.fetcher.Site(f.URL, preview)
	case preview != "":
		return verify.Dir(f.Dir, path.Join(f.SiteRoot, f.servedPrefix(), "previews", preview)), nil
	default:
		return verify.Dir(f.Dir, path.Join(f.SiteRoot, f.servedPrefix())), nil
	}
}

// generationsOf returns the generations whose digests begin with start.
func generationsOf(ix *index.Index, start string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(maps.Collect(ix.Snapshots()))), func(generation string) bool {
		return !strings.HasPrefix(generation, strings.ToLower(start))
	})
}

// pickGeneration returns the generation whose digest begins with start, or for "" the one that was published last.
func pickGeneration(ix *index.Index, start string) (generation string, entry index.Snapshot, err error) {
	if start == "" {
		for key, e := range ix.Snapshots() {
			if generation == "" || !e.Saved().Before(entry.Saved()) {
				generation, entry = key, e
			}
		}
	} else if found := generationsOf(ix, start); len(found) > 1 {
		return "", entry, format.Refuse(format.Usage, "%s is the start of both %s and %s", start, found[0], found[1]).
			Suggest("Give more digits.")
	} else if len(found) == 1 {
		generation = found[0]
		entry, _ = ix.Snapshot(generation)
	}
	if generation == "" {
		known := generationsOf(ix, "")
		return "", entry, format.Refuse(gitlayout.UnknownGeneration, "the index has no generation %s", start).
			Suggest("It has: %s.", cmp.Or(strings.Join(known, ", "), "none")).With("generations", known)
	}
	return generation, entry, nil
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}
