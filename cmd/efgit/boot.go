package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/verify"
)

type bootCmd struct {
	URL       []string `name:"url" required:"" sep:"none" placeholder:"INDEX" help:"An index or its folder. Repeat it for mirrors."`
	Preview   string   `placeholder:"NAME" help:"Start from this preview, such as pr-42."`
	Processor string   `short:"p" required:"" placeholder:"BUNDLE" help:"The app's bundle, as a file or a URL."`
	Source    string   `placeholder:"PATH" help:"The app's source file or deployments folder. Without it the stream is not checked."`
	configFlags
	keyFlag
	MaxAge  duration `placeholder:"DURATION" help:"Refuse an entry that is older."`
	Seed    bool     `help:"Also install the index's seed."`
	SeedURL []string `name:"seed-url" sep:"none" placeholder:"LOCATION" help:"Install this seed, not the index's. Repeat it for mirrors."`
	seedFlags
	fetchFlags
	limitFlags
	clockFlag
}

func (bootCmd) Help() string {
	return `It hashes the bundle, asks every location for that generation, and replays its snapshot, as a tab would.
It exits 3 if the tab would start with no snapshot, so it can gate an app's deploy. A refused seed does not stop it.
With --key, a location counts only if one of the keys has signed its manifest.

Example:

	efgit boot --url https://game.example/publication.json -p processor.js --max-age 16h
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
	app.Fetcher.CrossOrigin = true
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
	report := struct {
		problem
		*verify.Boot
	}{end, b}
	if err := c.emit(report); err != nil || b.Refusal == nil {
		return err
	}
	return reported(exitRefused)
}

func (cmd *bootCmd) options() (o verify.BootOptions, err error) {
	o = verify.BootOptions{Locations: cmd.URL, Preview: cmd.Preview, Bundle: cmd.Processor, SeedLocations: cmd.SeedURL}
	o.MaxAge, o.Now = time.Duration(cmd.MaxAge), cmd.now()
	o.Keys, err = cmd.publicKeys()
	if err != nil {
		return o, err
	}
	switch {
	case cmd.Seed || len(cmd.SeedURL) > 0:
		o.Seed = new(cmd.seedOptions())
	case cmd.Pin != "" || cmd.ReachBackTo != nil:
		return o, usagef("--pin and --reach-back-to need --seed or --seed-url")
	}
	if cmd.Preview != "" {
		err = layout.CheckPreviewName(cmd.Preview)
	}
	// A mistyped path says nothing of what a tab would do.
	if err == nil && !verify.IsURL(cmd.Processor) && !isFile(cmd.Processor) {
		err = usagef("cannot read the bundle: %s is not a file", cmd.Processor)
	}
	return o, err
}

func (cmd *bootCmd) print(c *console, app verify.App, b *verify.Boot) {
	const label = "%-12s"
	step := func(name, text string, args ...any) { c.printf(fmt.Sprintf(label, name)+text, args...) }
	for _, failed := range b.Attempts {
		step("index", "%s: %s", failed.Reason, failed.Message)
	}
	if b.Index != "" {
		step("index", "read %s", b.Index)
	}
	if b.Stream == "" {
		step("stream", "not checked: give --source")
	} else {
		step("stream", "%s, with a finality of %d", b.Stream, app.Config.Finality())
	}
	if b.Seed != nil {
		if b.Seed.Seeded == nil && len(b.Seed.Refusals) == 0 {
			step("seed", "%s", b.Seed.Message)
		}
		printAdmission(c, fmt.Sprintf(label, "seed"), b.Seed)
	}
	if b.Processor != "" {
		step("processor", "%s", b.Processor)
	}
	if b.Entry == nil {
		section(c, []string{"GENERATION", "STREAM", "CUT", "PUBLISHED", "AGE"}, b.Entries, cmd.entryRow)
	} else {
		step("generation", "%s, published %s ago at cut %d", b.Generation, cmd.ageOf(*b.Entry), b.Entry.Cut)
	}
	if b.Epoch > 0 {
		step("epoch", "%d", b.Epoch)
	}
	if s := b.Started; s != nil {
		rows, blocks := countText(s.Changes, "row", ""), countText(s.Blocks, "block", "")
		step("snapshot", "installed %s: %s in %s", format.Short(b.Entry.ContentHash), rows, blocks)
		step("ready", "the floor is block %d, and the tab resumes from block %d", s.Floor, s.ResumeFrom)
	}
	for _, warning := range b.Warnings {
		c.warnf("%s", warning)
	}
}

func (cmd *bootCmd) entryRow(e verify.Entry) []string {
	return []string{e.Generation, e.Stream, fmt.Sprint(e.Cut), timeText(e.Saved()), cmd.ageOf(e.Snapshot)}
}

func (cmd *bootCmd) ageOf(e index.Snapshot) string { return spanText(cmd.now().Sub(e.Saved())) }

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}
