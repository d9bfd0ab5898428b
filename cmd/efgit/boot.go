package main

import (
	"context"
	"fmt"
	"os"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

type bootCmd struct {
	URL       []string `name:"url" required:"" sep:"none" placeholder:"INDEX" help:"The index or its folder, as a URL or a path. Repeat it for mirrors."`
	Preview   string   `placeholder:"NAME" help:"Start from this preview, such as pr-42."`
	Processor string   `short:"p" required:"" placeholder:"BUNDLE" help:"The app's bundle, as a file or a URL."`
	Source    string   `placeholder:"FILE" help:"The app's chain and contracts, as JSON. Without it the bundle's entries are listed."`
	configFlags
	Seed    bool     `help:"Also install the index's seed."`
	SeedURL []string `name:"seed-url" sep:"none" placeholder:"LOCATION" help:"Install this seed instead of the index's. Repeat it for mirrors."`
	seedFlags
	fetchFlags
	limitFlags
	clockFlag
}

func (bootCmd) Help() string {
	return `It reads the first valid index, hashes the bundle, finds that generation, and replays its snapshot. It exits 3 if the tab would start with no snapshot, so it can gate an app's deploy. A refused seed does not stop it.

Example:

	efgit boot --url https://game.example/publication.json -p processor.js
	efgit boot --url https://game.example/publication.json -p processor.js --source source.json --finality 12 --seed`
}

func (cmd *bootCmd) Run(ctx context.Context, c *console) error {
	o, err := cmd.options()
	if err != nil {
		return err
	}
	app, err := cmd.loadApp(c, cmd.Source)
	if err != nil {
		return err
	}
	app.Fetcher, app.Limits = cmd.fetcher(), cmd.limits()
	b, err := app.Boot(ctx, o)
	if err != nil {
		return err
	}
	cmd.print(c, app, b)
	end := problem{Outcome: "bootstrapped"}
	if b.Refusal != nil {
		end = problemOf(b.Refusal)
		c.explain(end)
	} else if b.Started == nil {
		end.Outcome = "listed"
	}
	if err := c.emit(struct {
		problem
		*verify.Boot
	}{end, b}); err != nil || b.Refusal == nil {
		return err
	}
	return reported(exitRefused)
}

func (cmd *bootCmd) options() (o verify.BootOptions, err error) {
	o = verify.BootOptions{Locations: cmd.URL, Preview: cmd.Preview, Bundle: cmd.Processor, SeedLocations: cmd.SeedURL}
	switch {
	case cmd.Seed || len(cmd.SeedURL) > 0:
		o.Seed = new(cmd.seedOptions())
	case cmd.Pin != "" || cmd.ReachBackTo != nil:
		return o, usagef("--pin and --reach-back-to need --seed or --seed-url")
	}
	if cmd.Preview != "" {
		err = gitlayout.CheckPreviewName(cmd.Preview)
	}
	// A mistyped path says nothing of what a tab would do.
	if err == nil && !verify.IsURL(cmd.Processor) && !isFile(cmd.Processor) {
		err = usagef("cannot read the bundle: %s is not a file", cmd.Processor)
	}
	return o, err
}

func (cmd *bootCmd) print(c *console, app verify.App, b *verify.Boot) {
	const label = "%-12s"
	for _, failed := range b.Attempts {
		c.printf(label+"%s: %s", "index", failed.Reason, failed.Message)
	}
	if b.Index != "" {
		c.printf(label+"read %s", "index", b.Index)
	}
	if b.Stream != "" {
		c.printf(label+"%s, with a finality of %d", "stream", b.Stream, app.Config.Finality())
	}
	if b.Seed != nil {
		if b.Seed.Reason == verify.NoLocations {
			c.printf(label+"%s", "seed", b.Seed.Message)
		}
		printAdmission(c, fmt.Sprintf(label, "seed"), b.Seed)
	}
	if b.Processor != "" {
		c.printf(label+"%s", "processor", b.Processor)
	}
	if b.Entry == nil {
		section(
			c,
			[]string{"GENERATION", "STREAM", "CUT", "PUBLISHED", "AGE"},
			b.Entries,
			func(e verify.Entry) []string {
				return []string{
					e.Generation,
					e.Stream,
					fmt.Sprint(e.Cut),
					timeText(e.Saved()),
					spanText(cmd.now().Sub(e.Saved())),
				}
			},
		)
		return
	}
	c.printf(
		label+"%s, published %s ago at cut %d",
		"generation",
		b.Generation,
		spanText(cmd.now().Sub(b.Entry.Saved())),
		b.Entry.Cut,
	)
	if s := b.Started; s != nil {
		c.printf(
			label+"installed %s: %s in %s",
			"snapshot",
			format.Short(b.Entry.ContentHash),
			countText(s.Changes, "row", ""),
			countText(s.Blocks, "block", ""),
		)
		c.printf(label+"the floor is block %d, and the tab resumes from block %d", "ready", s.Floor, s.ResumeFrom)
	}
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}
