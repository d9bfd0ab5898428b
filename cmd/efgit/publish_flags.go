package main

import (
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/produce"
)

// publishFlags are the flags that publish and preview publish share.
type publishFlags struct {
	Repo []string `group:"Where" xor:"target" sep:"none" placeholder:"REPO" help:"A URL, a path or a remote's name. Repeat it for mirrors."`
	offerFlags
	servedFlags
	writeFlags
}

// Validate is called by kong.
func (f *publishFlags) Validate() error { return f.check(f.Repo) }

func (f *publishFlags) repoOptions(c *console) ([]gitlayout.Options, error) {
	return f.withRepos(c, f.Repo)
}

// offerFlags say what to publish, and by which rules it is merged.
type offerFlags struct {
	databaseFlags
	From      string `xor:"input" placeholder:"DIR|URL" help:"Instead of a database, verify and publish a directory or a site."`
	AllBodies bool   `rare:"" help:"With --from, also keep every body at its old path, superseded ones too."`
	Page      bool   `help:"Also publish a page that shows the publication. It then stays current."`

	//nolint:lll // a tag cannot be split
	SkipIdle   duration `group:"Merging" placeholder:"DURATION" help:"Skip if the database records no change, and the entry is younger than this."`
	SeedEvery  duration `group:"Merging" rare:"" placeholder:"DURATION" help:"With --seed, leave the seed alone until it is this old."`
	Correct    bool     `group:"Merging" var:"-" help:"Trust this state: end a hold, and withdraw what it contradicts."`
	AllowOlder bool     `group:"Merging" rare:"" help:"Replace an entry that has a higher cut."`

	MaxFileSize size `group:"Limits" default:"100MiB" placeholder:"SIZE" help:"Refuse to push a larger body (100MiB)."`
	MaxSiteSize size `group:"Limits" placeholder:"SIZE" help:"Refuse to store more bytes of bodies on the branch."`
}

func (f *offerFlags) publishOptions(now time.Time) gitlayout.PublishOptions {
	return gitlayout.PublishOptions{
		Rules: index.Rules{
			Now:        now,
			AllowOlder: f.AllowOlder,
			Correct:    f.Correct,
			SkipIdle:   time.Duration(f.SkipIdle),
			SeedEvery:  time.Duration(f.SeedEvery),
		},
		MaxFileSize: int64(f.MaxFileSize),
		MaxSiteSize: int64(f.MaxSiteSize),
	}
}

// input returns the database or the directory that the flags name.
func (f *offerFlags) input(c *console, limits format.Limits) (publish.Input, error) {
	if strings.TrimSpace(f.From) != "" {
		return f.directoryInput(limits)
	}
	if f.AllBodies {
		return publish.Input{}, usagef("--all-bodies needs --from")
	}
	options, err := f.options()
	if err != nil {
		return publish.Input{}, err
	}
	options.Progress = progressBar(c)
	options.Limits = limits
	url, err := databaseURL(c, f.DB)
	return publish.Input{DB: url, Options: options, Note: func(text string) { c.notef("%s", text) }}, err
}

func (f *offerFlags) directoryInput(limits format.Limits) (publish.Input, error) {
	// Finality is not among these, as etherfold's STREAM_FINALITY is often in the environment.
	shapesSnapshot := f.History != (snapshot.History{}) || f.FloorEvery != 0
	if shapesSnapshot || f.Indexer != "" || f.StreamConfig != "" || f.Seed {
		const problem = "--history, --floor-every, --indexer, --stream-config and --seed are for a database; " +
			"--from takes the snapshots and seeds that the directory has"
		return publish.Input{}, usagef(problem)
	}
	code, err := readBundle(f.Processor)
	if err != nil {
		return publish.Input{}, err
	}
	if f.WithBundle && code == nil {
		return publish.Input{}, usagef("with --from, --with-bundle needs the bundle: give -p")
	}
	options := produce.FromOptions{Bundle: code, WithBundle: f.WithBundle, AllBodies: f.AllBodies, Limits: limits}
	return publish.Input{From: f.From, FromOptions: options}, nil
}
