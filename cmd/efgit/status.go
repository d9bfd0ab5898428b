package main

import (
	"cmp"
	"context"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/health"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/project"
)

type statusCmd struct {
	Processor string `short:"p" placeholder:"BUNDLE" help:"This checkout's bundle, which must have an entry."`
	Source    string `placeholder:"PATH" help:"This checkout's source file or deployments folder, for its stream."`
	configFlags
	Ref         []string  `placeholder:"REF" help:"A ref that must be fresh (every label). Repeat it for more."`
	MaxAge      duration  `placeholder:"DURATION" help:"An older entry is stale (--skip-idle and 4h)."`
	SkipIdle    *duration `rare:"" placeholder:"DURATION" help:"How long the hourly job leaves an idle entry alone."`
	SiteURL     string    `name:"site-url" placeholder:"URL" help:"The served index or its folder, which must follow the branch."`
	AppBundle   string    `placeholder:"URL" help:"The deployed app's bundle, which must have a fresh entry."`
	MaxSiteSize size      `placeholder:"SIZE" help:"The host's limit (1GB, as on GitHub Pages)."`

	Repo []string `group:"Where" xor:"source" sep:"none" placeholder:"REPO" help:"A URL, path or remote (origin). Repeat it for mirrors."`
	Dir  string   `group:"Where" xor:"source" placeholder:"DIR" help:"A directory, instead of a branch."`
	URL  string   `group:"Where" xor:"source" name:"url" placeholder:"URL" help:"A served index or its folder, instead of a branch."`
	keyFlag
	branchFlags
	fetchFlags
	limitFlags
	clockFlag
}

func (statusCmd) Help() string {
	return `It lists what is live, and checks each link from this checkout to the players: the bundle, each ref, the branch,
its keys, the site, the mirrors, the deployed app and the room. After init, efgit.toml names them all.
It exits 0 whatever it finds, and replays no snapshot. For a job that must fail, use verify.

Example:

	efgit status
	efgit status -p dist/processor.js --site-url https://game.example/publication.json --max-age 16h`
}

type statusReport struct {
	health.Report
	*history.Status
	Limit  int64     `json:"limit"`
	FullAt time.Time `json:"fullAt,omitzero"` // absent if the site does not grow
}

// A siteStatusReport is of a directory or a served site, which has no history to take totals or growth from.
type siteStatusReport struct {
	health.Report
	Generations []history.GenerationStatus `json:"generations"`
	Seeds       []history.SeedStatus       `json:"seeds"`
	Pins        []history.PinStatus        `json:"pins"`
	Labels      map[string]string          `json:"labels,omitempty"`
	Withdrawn   int                        `json:"withdrawn"`
}

func (cmd *statusCmd) Run(ctx context.Context, c *console) error {
	if len(withoutBlanks(cmd.Repo)) == 0 {
		cmd.Repo = []string{"origin"}
	}
	repos, err := withMirrors(c, cmd.readOptions(c, "", cmd.limits()), cmd.Repo)
	if err != nil {
		return err
	}
	chain, err := cmd.chain(c, repos[1:])
	if err != nil {
		return err
	}
	at := published.Location{URL: cmd.URL, Dir: cmd.Dir, Branch: repos[0], Fetcher: cmd.fetcher()}
	at.Branch.Now = cmd.now
	from, err := at.Open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	s, err := readStatus(ctx, c, from)
	if err != nil {
		return err
	}
	if from.Tip != nil {
		c.printf("%s, at commit %s", from.Name, format.Short(s.Commit))
	} else {
		c.printf("%s", from.Name)
	}
	cmd.printEntries(c, s)
	report, err := chain.Check(ctx, from.Tip, s)
	if err != nil {
		return err
	}
	printLinks(c, report)
	if from.Tip == nil {
		return c.emit(siteStatusReport{report, s.Generations, s.Seeds, s.Pins, s.Labels, s.Withdrawn})
	}
	return c.emit(statusReport{report, s, chain.SiteLimit, history.FullAt(s, chain.SiteLimit, chain.Now)})
}

func readStatus(ctx context.Context, c *console, from *published.Publication) (*history.Status, error) {
	if from.Tip == nil {
		return history.SiteStatus(ctx, from, func(err error) { c.warnf("%v", err) })
	}
	if err := requireBranch(ctx, from.Tip); err != nil {
		return nil, err
	}
	return history.StatusOf(ctx, from.Tip)
}

func (cmd *statusCmd) chain(c *console, mirrors []gitlayout.Options) (chain health.Chain, err error) {
	chain = health.Chain{
		Bundle:    cmd.Processor,
		Refs:      withoutBlanks(cmd.Ref),
		MaxAge:    time.Duration(cmd.MaxAge),
		SiteURL:   cmd.SiteURL,
		Mirrors:   mirrors,
		AppBundle: cmd.AppBundle,
		SiteLimit: cmp.Or(int64(cmd.MaxSiteSize), publish.PagesLimit),
		Now:       cmd.now(),
	}
	if chain.MaxAge == 0 && cmd.SkipIdle != nil {
		chain.MaxAge = project.MaxAge(time.Duration(*cmd.SkipIdle))
	}
	if _, err := parseStreamConfig(cmd.StreamConfig); err != nil {
		return chain, err
	}
	// A source that a build has yet to make leaves one link unchecked, and the others are still worth seeing.
	chain.App, chain.SourceErr = cmd.loadApp(c, cmd.Source)
	chain.App.Fetcher = cmd.fetcher()
	chain.Keys, err = cmd.publicKeys()
	return chain, err
}
