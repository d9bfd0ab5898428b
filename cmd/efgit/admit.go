package main

import (
	"context"

	"github.com/efgit/efgit/verify"
)

type admitCmd struct {
	Locations []string `arg:"" optional:"" name:"location" sep:"none" help:"Seeds, as URLs or files, in the order to try them."`
	Source    string   `required:"" placeholder:"PATH" help:"The app's source file or deployments folder."`
	configFlags
	seedFlags
	fetchFlags
	limitFlags
}

func (admitCmd) Help() string {
	return `It makes every check that a tab makes before it installs a seed, and exits 3 if no location passes.
A refusal says how the seed differs, and never which side is out of date.

Example:

	efgit admit seed.json.gz --source source.json --finality 12
	efgit admit https://a.example/seed.json.gz https://b.example/seed.json.gz --source deployments/base`
}

// seedFlags are what an app may ask of a seed.
type seedFlags struct {
	Pin         string      `placeholder:"HASH" help:"The content hash that the seed must have."`
	ReachBackTo *blockCount `rare:"" placeholder:"N" help:"The block at which the seed must start, or before (the source's first)."`
}

func (f seedFlags) seedOptions() verify.SeedOptions {
	return verify.SeedOptions{Pin: f.Pin, ReachBackTo: (*int64)(f.ReachBackTo)}
}

func (cmd *admitCmd) Run(ctx context.Context, c *console) error {
	if cmd.Source == "" {
		return usagef("--source needs a file or a folder")
	}
	app, err := cmd.loadApp(c, cmd.Source)
	if err != nil {
		return err
	}
	app.Fetcher, app.Limits = cmd.fetcher(), cmd.limits()
	admission, err := app.Admit(ctx, cmd.Locations, cmd.seedOptions())
	if err != nil {
		return err
	}
	printAdmission(c, "", admission)
	if err := c.emit(admission); err != nil || admission.Seeded != nil {
		return err
	}
	c.explain(problem{Outcome: "refused", Reason: admission.Reason, Message: admission.Message})
	return reported(exitRefused)
}

func printAdmission(c *console, label string, a *verify.Admission) {
	for _, r := range a.Refusals {
		c.printf("%srefused (%s): %s: %s", label, r.Reason, r.Location, r.Message)
	}
	if a.Seeded == nil {
		c.printf("%s%s (%s)", label, a.Status, a.Reason)
		return
	}
	c.printf("%s%s: %s has %s of blocks %.f to %.f, in %s", label, a.Status, a.From,
		countText(int(a.Events), "event", ""), a.ReachesBackTo, a.At, countText(a.Segments, "segment", ""))
}
