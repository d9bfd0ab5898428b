package main

import (
	"context"
	"errors"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/verify"
)

// servedFlags make a command wait until the host serves what was pushed.
type servedFlags struct {
	Served      []string `group:"Serving" name:"wait-served" sep:"none" placeholder:"URL" help:"Wait until this site serves it."`
	WaitTimeout duration `group:"Serving" rare:"" default:"20m" placeholder:"DURATION" help:"Exit 5 after waiting this long (20m)."`
}

// check refuses a bad URL, before anything is written.
func (f *servedFlags) check() error {
	f.Served = withoutBlanks(f.Served)
	for _, url := range f.Served {
		if !verify.IsURL(url) {
			return errors.New("--wait-served needs an http or https URL")
		}
		if _, err := (verify.Fetcher{}).Site(url, ""); err != nil {
			return err
		}
	}
	return nil
}

// waitAt runs wait for one of the sites, and says when it begins and ends.
func (f *servedFlags) waitAt(c *console, site int, limits format.Limits, wait func(publish.Host) error) error {
	host := publish.Host{URL: f.Served[site], Timeout: time.Duration(f.WaitTimeout), Limits: limits, Warn: c.warn}
	c.notef("waiting for %s to serve it", verify.Printable(host.URL))
	if err := wait(host); err != nil {
		return err
	}
	c.printf("served: %s", verify.Printable(host.URL))
	return nil
}

// sitePairs matches the targets of a publish with the sites to wait for. A single site is the first target's.
func (f *publishFlags) sitePairs() ([]publish.Pair, error) {
	switch len(f.Served) {
	case 0:
		return nil, nil
	case 1:
		return []publish.Pair{{}}, nil
	}
	return publish.Pairs(max(len(f.repos()), 1), len(f.Served))
}

// waitForReport waits until a site serves what one target was given.
func (f *publishFlags) waitForReport(ctx context.Context, c *console, pair publish.Pair, r *publishReport) error {
	return f.waitAt(c, pair.Host, f.limits(), func(host publish.Host) error {
		if r.Repo == "" {
			return host.WaitForResult(ctx, nil, r.Preview, r.result)
		}
		repos, err := f.repoOptions(c)
		if err != nil {
			return err
		}
		return host.WaitForResult(ctx, &repos[pair.Repo], r.Preview, r.result)
	})
}
