package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/bundle"
	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/produce"
)

type databaseFlags struct {
	DB        string `name:"db" var:"DB" xor:"input" placeholder:"URL" help:"The indexer's database: a path, or a libSQL URL."`
	Processor string `short:"p" placeholder:"BUNDLE" help:"Insist on this processor, and not the database's stored one."`
	Indexer   string `rare:"" placeholder:"NAME" help:"The indexer, if the database has several."`

	History    snapshot.History `placeholder:"none|N|all" help:"How many blocks below the cut can be read (none)."`
	FloorEvery duration         `placeholder:"DURATION" help:"Move the floor only this often, so that a push sends only the changes."`

	Finality     *blockCount `var:"STREAM_FINALITY" rare:"" placeholder:"N" help:"Insist on this finality. Without it, it is worked out."`
	StreamConfig string      `rare:"" placeholder:"JSON" help:"The indexer's stream config, if it has more than a finality."`

	Seed       bool `help:"Also publish the stream's logs up to the cut."`
	WithBundle bool `rare:"" help:"Also publish the processor bundle."`
}

// A blockCount is a flag in any of JavaScript's spellings of a whole number, as etherfold reads STREAM_FINALITY.
type blockCount int64

func (b *blockCount) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		var prefixed int64
		prefixed, err = strconv.ParseInt(string(text), 0, 64)
		n = float64(prefixed)
	}
	if err != nil || n < 0 || n > jsjson.MaxSafeInteger || n != math.Trunc(n) || strings.Contains(string(text), "_") {
		return fmt.Errorf("%q is not a whole number of blocks", text)
	}
	*b = blockCount(n)
	return nil
}

// readBundle returns the bytes of -p, or nil if it is not given.
func readBundle(name string) ([]byte, error) {
	if strings.TrimSpace(name) == "" {
		return nil, nil
	}
	return readAtMost(name, "bundle", bundle.MaxSize)
}

func (f *databaseFlags) options() (options produce.Options, err error) {
	options = produce.Options{
		Indexer:    f.Indexer,
		History:    f.History,
		FloorEvery: time.Duration(f.FloorEvery),
		Finality:   (*int64)(f.Finality),
		Seed:       f.Seed,
		WithBundle: f.WithBundle,
	}
	options.StreamConfig, err = parseStreamConfig(f.StreamConfig)
	if err != nil {
		return options, err
	}
	options.Bundle, err = readBundle(f.Processor)
	return options, err
}

// databaseURL returns the value of --db, and keeps its token out of the output.
func databaseURL(c *console, given string) (string, error) {
	url := strings.TrimSpace(given)
	if url == "" {
		return "", format.Refuse(format.Usage, "no database is given").Suggest("Give --db, or set DB.")
	}
	c.hideArguments([]string{url})
	return url, nil
}

func openDatabase(ctx context.Context, c *console, given string) (*produce.Database, error) {
	url, err := databaseURL(c, given)
	if err != nil {
		return nil, err
	}
	return produce.Open(ctx, url)
}

// progressBar returns nil unless stderr is a terminal.
func progressBar(c *console) produce.Progress {
	if file, ok := c.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	const whole = 1000
	var bar *progressbar.ProgressBar
	return func(step string, done float64) {
		if bar == nil {
			bar = progressbar.NewOptions(
				whole,
				progressbar.OptionSetWriter(c.stderr),
				progressbar.OptionSetDescription(step),
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish(),
				progressbar.OptionSetWidth(30),
			)
		}
		_ = bar.Set(int(done * whole)) // a bar that cannot be drawn is no reason to stop
		if done == 1 {
			bar = nil
		}
	}
}
