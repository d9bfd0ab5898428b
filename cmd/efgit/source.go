package main

import (
	"cmp"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/inspect"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/verify"
)

// fetchFlags are the flags of a command that reads URLs.
type fetchFlags struct {
	Timeout duration `group:"Limits" rare:"" placeholder:"DURATION" help:"End a request that is silent for this long (30s)."`
}

func (f fetchFlags) fetcher() verify.Fetcher {
	return verify.Fetcher{Timeout: time.Duration(f.Timeout)}
}

// sourceFlags say which publication to read.
type sourceFlags struct {
	siteFlags
	previewFlag
}

type previewFlag struct {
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

func (f *siteFlags) location(c *console) published.Location {
	branch := f.readOptions(c, cmp.Or(f.Repo, "origin"), f.limits())
	return published.Location{URL: f.URL, Dir: f.Dir, Branch: branch, Fetcher: f.fetcher()}
}

// finder returns a finder of snapshots, which the caller closes.
func (f *sourceFlags) finder(c *console) *inspect.Finder {
	return &inspect.Finder{
		Location: f.location(c),
		Preview:  f.Preview,
		Warn:     func(w format.Warning) { c.warnf("%s", w) },
		ParseTime: func(text string) (time.Time, error) {
			var at instant
			err := at.UnmarshalText([]byte(text))
			return at.Time, err
		},
	}
}
