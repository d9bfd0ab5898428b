package main

import (
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/produce"
)

// offerFlags say what to publish, and by which rules it is merged.
type offerFlags struct {
	databaseFlags
	fromFlags
	Page bool `help:"Also publish a page that shows the publication. It is then kept current without the flag."`

	SkipIdle    duration `group:"Merging" placeholder:"DURATION" help:"Skip the run if no row has changed and the entry is younger than this."`
	SeedEvery   duration `group:"Merging" placeholder:"DURATION" help:"With --seed, leave the seed alone until it is this old."`
	AllowOlder  bool     `group:"Merging" help:"Replace an entry that has a higher cut."`
	MaxFileSize size     `group:"Limits" default:"100MiB" placeholder:"SIZE" help:"Refuse to push a larger body (100MiB)."`
	MaxSiteSize size     `group:"Limits" placeholder:"SIZE" help:"Refuse to store more bytes of bodies on the branch."`
}

// A supply is what one run has to publish.
type supply struct {
	offer index.Offer
	plan  *produce.Plan // nil for --from
}

func (f *offerFlags) publishOptions(now time.Time) gitlayout.PublishOptions {
	return gitlayout.PublishOptions{
		Rules: index.Rules{
			Now:        now,
			AllowOlder: f.AllowOlder,
			SkipIdle:   time.Duration(f.SkipIdle),
			SeedEvery:  time.Duration(f.SeedEvery),
		},
		MaxFileSize: int64(f.MaxFileSize),
		MaxSiteSize: int64(f.MaxSiteSize),
	}
}
