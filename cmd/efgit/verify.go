package main

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/check"
	"github.com/efgit/efgit/internal/job/published"
)

type verifyCmd struct {
	MaxAge     duration `placeholder:"DURATION" help:"Fault if the newest entry, or any that is named below, is older."`
	Label      []string `var:"-" sep:"none" placeholder:"NAME" help:"This label must have an entry. Repeat it to check several."`
	Processor  string   `short:"p" placeholder:"BUNDLE" help:"This processor must have an entry, which declares what it does."`
	Generation string   `var:"-" placeholder:"DIGEST" help:"This generation must have an entry."`
	DB         string   `name:"db" var:"-" placeholder:"URL" help:"Also check this database, and compare what is published with it."`

	History    bool   `var:"-" group:"History" help:"Also check every commit of the branch. With --db, compare every publication."`
	Since      string `var:"-" group:"History" placeholder:"COMMIT" help:"Check only what follows this commit, which must still be there."`
	ReadBodies bool   `var:"-" group:"History" help:"Also download every body of the history, and check its hash."`

	Repo []string `group:"Where" xor:"source" sep:"none" placeholder:"REPO" help:"A URL, path or remote (origin). Repeat it for mirrors."`
	Dir  []string `group:"Where" xor:"source" sep:"none" placeholder:"DIR" help:"A directory, instead of a branch. It too may be repeated."`
	URL  []string `group:"Where" xor:"source" sep:"none" name:"url" placeholder:"URL" help:"A served index or its folder, likewise."`
	keyFlag
	previewFlag
	branchFlags
	fetchFlags
	limitFlags
	clockFlag
}

func (verifyCmd) Help() string {
	return `Each body that the index names must be there, hash to its name, agree with its entry, and replay.
All faults are reported, with exit 4.

Example:

	efgit verify
	efgit verify --url https://game.example/publication.json --label main --label v1 --max-age 16h
	efgit verify --history --db good.db`
}

func (cmd *verifyCmd) Run(ctx context.Context, c *console) (err error) {
	o := check.Options{
		Preview:    cmd.Preview,
		Labels:     withoutBlanks(cmd.Label),
		Generation: cmd.Generation,
		MaxAge:     time.Duration(cmd.MaxAge),
		Now:        cmd.now(),
	}
	if cmd.History || cmd.Since != "" || cmd.ReadBodies {
		o.History = &audit.Options{Since: cmd.Since, ReadBodies: cmd.ReadBodies}
	}
	o.Keys, err = cmd.publicKeys()
	if err != nil {
		return err
	}
	o.Bundle, err = readBundle(cmd.Processor)
	if err != nil {
		return err
	}
	if cmd.DB != "" {
		o.Database, err = openDatabase(ctx, c, cmd.DB)
		if err != nil {
			return err
		}
		defer o.Database.Close()
	}
	locations := cmd.locations(c)
	reports, err := check.Run(ctx, locations, o)
	if err != nil {
		return err
	}
	return reportChecks(c, locations, reports)
}

func (cmd *verifyCmd) locations(c *console) []published.Location {
	c.hideArguments(slices.Concat(cmd.Repo, cmd.URL))
	origin := cmd.readOptions(c, "origin", cmd.limits())
	var all []published.Location
	for _, url := range withoutBlanks(cmd.URL) {
		all = append(all, published.Location{URL: url, Branch: origin, Fetcher: cmd.fetcher()})
	}
	for _, dir := range withoutBlanks(cmd.Dir) {
		all = append(all, published.Location{Dir: dir, Branch: origin})
	}
	repos, _ := withMirrors(c, origin, cmd.Repo) // it refuses only an empty list
	for _, repo := range repos {
		all = append(all, published.Location{Branch: repo})
	}
	if all == nil {
		return []published.Location{{Branch: origin}}
	}
	return all
}
