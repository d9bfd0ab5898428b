package main

import (
	"io"
	"os"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/job/appsource"
	"github.com/efgit/efgit/verify"
)

// configFlags give an app's stream config.
type configFlags struct {
	Finality     *blockCount `var:"STREAM_FINALITY" xor:"config" placeholder:"N" help:"The app's finality (17)."`
	StreamConfig string      `xor:"config" placeholder:"JSON" help:"The app's stream config, if it has more than a finality."`
}

// loadApp returns the app whose source is a file or a deployments folder, and prints that source's warnings.
// For "" the app has no Source.
func (f configFlags) loadApp(c *console, source string) (verify.App, error) {
	config, err := parseStreamConfig(f.StreamConfig)
	if err != nil {
		return verify.App{}, err
	}
	if f.Finality != nil {
		config = config.WithFinality(int64(*f.Finality))
	}
	if source == "" {
		return verify.App{Config: config}, nil
	}
	loaded, err := appsource.Load(source)
	if err != nil {
		return verify.App{}, err
	}
	for _, warning := range loaded.Warnings {
		c.warnf("%s", warning)
	}
	return verify.App{Source: loaded.Source, Config: config}, nil
}

func parseStreamConfig(text string) (identity.Config, error) {
	if strings.TrimSpace(text) == "" {
		return identity.Config{}, nil
	}
	config, err := identity.ParseConfig([]byte(text))
	if err != nil {
		return config, usagef("--stream-config: %s", format.Explain(err).Problem)
	}
	return config, nil
}

// readAtMost reads a file that a flag names.
func readAtMost(name, what string, maxSize int) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, usagef("cannot read the %s: %v", what, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxSize)+1))
	if err != nil {
		return nil, usagef("cannot read the %s: %v", what, err)
	}
	if len(data) > maxSize {
		return nil, usagef("the %s %s is larger than %d MiB", what, name, maxSize>>20)
	}
	return data, nil
}
