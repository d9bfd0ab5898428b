package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/database"
)

// databaseCmd are the steps around a fold, in the workflows that init writes.
type databaseCmd struct {
	Fetch   databaseFetchCmd   `cmd:"" help:"Get a database from a copy or the seed, unless the cache has one."`
	Trim    databaseTrimCmd    `cmd:"" help:"Check a database, and make room in it for a fold."`
	Fold    databaseFoldCmd    `cmd:"" help:"Run a fold's script, and stop it if it stalls."`
	Receive databaseReceiveCmd `cmd:"" help:"See what a fold's job has handed over, and delete old caches."`
	Keep    databaseKeepCmd    `cmd:"" help:"Copy a good database to a draft release, or drop a bad one."`
	Prepare databasePrepareCmd `cmd:"" help:"Fetch and trim, in a job that both folds and publishes."`
}

type databaseFileFlag struct {
	DB database.File `name:"db" var:"DB" required:"" placeholder:"FILE" help:"The indexer's database: a path or a file: URL."`
}

// job returns a job that has no branch.
func (f databaseFileFlag) job(c *console) database.Job {
	return database.Job{Path: string(f.DB), Site: gitlayout.Options{Now: time.Now, Warn: c.warn}}
}

type cacheKeyFlag struct {
	CacheKey string `var:"-" placeholder:"PREFIX" help:"The start of the database's keys in the Actions cache."`
}

// copiesFlags say where a database and its copies are.
type copiesFlags struct {
	databaseFileFlag
	cacheKeyFlag
	Label    string `required:"" placeholder:"REF" help:"The ref whose database it is."`
	Audit    bool   `help:"It is the audit's database, which never comes from the seed."`
	PartSize size   `default:"1900MiB" placeholder:"SIZE" help:"Split a copy into assets of this size, since one must be under 2GiB."`
	Repo     string `group:"Where" required:"" placeholder:"URL" help:"The repository that has the branch and the copies."`
	keyFlag
	branchFlags
	clockFlag
	limitFlags
}

func (f copiesFlags) job(ctx context.Context, c *console) (job database.Job, err error) {
	job = database.Job{Path: string(f.DB), Label: f.Label, Audit: f.Audit, CacheKey: f.CacheKey}
	job.PartSize = max(int64(f.PartSize), 1<<10)
	job.Site = f.options(c, f.Repo)
	job.Site.Limits, job.Site.Now = f.limits(), f.now
	job.Site.Keys, err = f.publicKeys()
	if err != nil {
		return job, err
	}
	if err := job.OpenStorage(ctx); err != nil {
		return job, err
	}
	err = job.OpenReleases(ctx)
	return job, err
}

type refoldFlag struct {
	Refold string `var:"-" enum:"no,seed,nothing,copy" default:"no" placeholder:"FROM" help:"Start again: from seed, nothing or copy."`
}

// foldInputFlags say what the fold will be given.
type foldInputFlags struct {
	Source  string `placeholder:"PATH" help:"The fold's source, which says whose seed to take."`
	Indexer string `placeholder:"NAME" help:"The fold's indexer."`
	configFlags
}

func (f foldInputFlags) input(c *console) (database.Input, error) {
	app, err := f.loadApp(c, f.Source)
	return database.Input{Source: app.Source, Config: app.Config, Indexer: f.Indexer}, err
}

func reportPrepared(c *console, outcome string, p database.Prepared) error {
	c.printf("%s: from %s %s", outcome, cmp.Or(p.From, "nowhere"), p.Copy)
	return c.emit(struct {
		act
		database.Prepared
	}{act{Outcome: outcome}, p})
}

type databaseFetchCmd struct {
	refoldFlag
	Indexer string `placeholder:"NAME" help:"The fold's indexer."`
	copiesFlags
}

func (cmd *databaseFetchCmd) Run(ctx context.Context, c *console) error {
	job, err := cmd.job(ctx, c)
	if err != nil {
		return err
	}
	fetched, err := job.Fetch(ctx, cmd.Indexer, database.Start(cmd.Refold))
	if err != nil {
		return err
	}
	if fetched.From == database.Cache {
		return reportPrepared(c, "unchanged", fetched)
	}
	return reportPrepared(c, "fetched", fetched)
}

type databaseTrimCmd struct {
	SeedFrom string `var:"-" placeholder:"URL" help:"With no sound database, start from this site's seed, or from nothing."`
	foldInputFlags
	databaseFileFlag
	limitFlags
}

func (cmd *databaseTrimCmd) Run(ctx context.Context, c *console) error {
	input, err := cmd.input(c)
	if err != nil {
		return err
	}
	job := cmd.job(c)
	job.Site.Limits = cmd.limits()
	trimmed, err := job.Trim(ctx, input, cmd.SeedFrom)
	if err != nil {
		return err
	}
	if trimmed.From == "" {
		return reportPrepared(c, "missing", trimmed)
	}
	return reportPrepared(c, "prepared", trimmed)
}

type databasePrepareCmd struct {
	refoldFlag
	foldInputFlags
	copiesFlags
}

func (cmd *databasePrepareCmd) Run(ctx context.Context, c *console) error {
	input, err := cmd.input(c)
	if err != nil {
		return err
	}
	job, err := cmd.job(ctx, c)
	if err != nil {
		return err
	}
	prepared, err := job.Prepare(ctx, input, database.Start(cmd.Refold))
	if err != nil {
		return err
	}
	return reportPrepared(c, "prepared", prepared)
}

type databaseReceiveCmd struct {
	Label    string `required:"" placeholder:"REF" help:"The ref whose database it is."`
	Artifact string `var:"-" placeholder:"NAME" help:"The run's artifact that has brought it, which is deleted."`
	cacheKeyFlag
	databaseFileFlag
}

func (cmd *databaseReceiveCmd) Run(ctx context.Context, c *console) error {
	job := cmd.job(c)
	job.Label, job.CacheKey, job.Artifact = cmd.Label, cmd.CacheKey, cmd.Artifact
	if err := job.OpenStorage(ctx); err != nil {
		return err
	}
	commit, err := job.Receive(ctx)
	if err != nil {
		return err
	}
	c.printf("received: %s", job.Path)
	return c.emit(act{Outcome: "received", Commit: commit})
}

type databaseFoldCmd struct {
	Script string   `arg:"" help:"A bash script."`
	Stall  duration `default:"10m" placeholder:"DURATION" help:"Stop it once it has not written to the database for this long (10m)."`
	Limit  duration `name:"fold-limit" default:"5h" placeholder:"DURATION" help:"Stop it after this long (5h)."`
	databaseFileFlag
}

func (cmd *databaseFoldCmd) Run(ctx context.Context, c *console) error {
	stall := max(time.Duration(cmd.Stall), time.Second)
	return cmd.job(c).Fold(ctx, cmd.Script, stall, time.Duration(cmd.Limit), os.Stdout, os.Stderr)
}

type databaseKeepCmd struct {
	Result string `var:"-" placeholder:"JSON" help:"What publish printed with --json."`
	copiesFlags
}

func (cmd *databaseKeepCmd) Run(ctx context.Context, c *console) error {
	var result database.Result
	if err := json.Unmarshal([]byte(cmd.Result), &result); err != nil && !cmd.Audit {
		return usagef("--result is not what publish prints with --json")
	}
	job, err := cmd.job(ctx, c)
	if err != nil {
		return err
	}
	kept, err := job.Keep(ctx, result)
	if err != nil {
		return err
	}
	c.printf("%s: %s", kept.Outcome, cmp.Or(kept.Copy, kept.Message, job.Path))
	return c.emit(kept)
}
