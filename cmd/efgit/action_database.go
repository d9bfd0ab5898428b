package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/database"
)

// databaseCmd are the steps around a fold, in the workflows that init writes.
type databaseCmd struct {
	Prepare databasePrepareCmd `cmd:"" help:"Trim the cache's database, or get it back from a copy or the seed."`
	Fold    databaseFoldCmd    `cmd:"" help:"Run a fold's script, and stop it if it stalls."`
	Keep    databaseKeepCmd    `cmd:"" help:"Copy a good database to a draft release, or drop a bad one."`
}

type databaseFileFlag struct {
	DB string `name:"db" var:"DB" required:"" placeholder:"FILE" help:"The indexer's database: a path or a file: URL."`
}

// copiesFlags say where a database and its copies are.
type copiesFlags struct {
	databaseFileFlag
	Label    string `required:"" placeholder:"REF" help:"The ref whose database it is."`
	Audit    bool   `help:"It is the audit's database, which never comes from the seed."`
	PartSize size   `default:"1900MiB" placeholder:"SIZE" help:"Split a copy into assets of this size, since one must be under 2GiB."`
	Repo     string `group:"Where" required:"" placeholder:"URL" help:"The repository that has the branch and the copies."`
	branchFlags
	clockFlag
	limitFlags
}

func (f copiesFlags) job(ctx context.Context, c *console) (job database.Job, err error) {
	job = database.Job{
		Label:    f.Label,
		Audit:    f.Audit,
		Site:     f.options(c, f.Repo),
		PartSize: max(int64(f.PartSize), 1<<10),
		Now:      f.now,
		Warn:     func(w format.Warning) { c.warnf("%s", w) },
	}
	job.Site.Limits = f.limits()
	job.Path, err = database.FilePath(f.DB)
	if err != nil {
		return job, err
	}
	job.Forge, err = database.OpenForge(ctx, job.Site)
	return job, err
}

type databasePrepareCmd struct {
	Refold  string `var:"-" enum:"no,seed,nothing,copy" default:"no" placeholder:"FROM" help:"Start again: from seed, nothing or copy."`
	Source  string `placeholder:"PATH" help:"The fold's source, which says whose seed to take."`
	Indexer string `placeholder:"NAME" help:"The fold's indexer."`
	configFlags
	copiesFlags
}

func (cmd *databasePrepareCmd) Run(ctx context.Context, c *console) error {
	app, err := cmd.loadApp(c, cmd.Source)
	if err != nil {
		return err
	}
	job, err := cmd.job(ctx, c)
	if err != nil {
		return err
	}
	var refold database.Start
	if cmd.Refold != "no" {
		refold = database.Start(cmd.Refold)
	}
	input := database.Input{Source: app.Source, Config: app.Config, Indexer: cmd.Indexer}
	prepared, err := job.Prepare(ctx, input, refold)
	if err != nil {
		return err
	}
	c.printf("prepared: from %s %s", prepared.From, prepared.Copy)
	return c.emit(struct {
		act
		database.Prepared
	}{act{Outcome: "prepared"}, prepared})
}

type databaseFoldCmd struct {
	Script string   `arg:"" help:"A bash script."`
	Stall  duration `default:"10m" placeholder:"DURATION" help:"Stop it once it has not written to the database for this long (10m)."`
	Limit  duration `name:"fold-limit" default:"5h" placeholder:"DURATION" help:"Stop it after this long (5h)."`
	databaseFileFlag
}

func (cmd *databaseFoldCmd) Run(ctx context.Context) error {
	path, err := database.FilePath(cmd.DB)
	if err != nil {
		return err
	}
	fold := database.Fold{
		Script: cmd.Script,
		Path:   path,
		Stall:  max(time.Duration(cmd.Stall), time.Second),
		Limit:  time.Duration(cmd.Limit),
		Stdout: os.Stdout,
		Stderr: os.Stderr,
	}
	return fold.Run(ctx)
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
