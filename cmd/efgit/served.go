package main

import (
	"context"
	"errors"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// notServedReason is the reason of exit 5.
const notServedReason = "not-served"

// servedFlags make a command wait until the host serves what was pushed.
type servedFlags struct {
	WaitServed  string   `group:"Serving" placeholder:"URL" help:"Wait until the site at this URL, production's index or its folder, serves the publication."`
	WaitTimeout duration `group:"Serving" default:"20m" placeholder:"DURATION" help:"Exit 5 after waiting this long (20m)."`
}

// check refuses a bad URL, before anything is written.
func (f servedFlags) check() error {
	if f.WaitServed == "" {
		return nil
	}
	if !verify.IsURL(f.WaitServed) {
		return errors.New("--wait-served needs an http or https URL")
	}
	_, err := verify.Fetcher{}.Site(f.WaitServed, "")
	return err
}

// wait returns once the site serves each entry of want, or a later one, in a preview's index or in production's for "".
func (f servedFlags) wait(
	ctx context.Context,
	c *console,
	preview string,
	want *index.Index,
	limits format.Limits,
) error {
	timeout := time.Duration(f.WaitTimeout)
	site, err := verify.Fetcher{Timeout: min(max(timeout, time.Second), 30*time.Second)}.Site(f.WaitServed, preview)
	if err != nil {
		return err
	}
	c.notef("waiting for %s to serve it", verify.Printable(f.WaitServed))
	err = verify.WaitServed(ctx, site, want, timeout, limits)
	if late, ok := errors.AsType[*verify.NotServedError](err); ok {
		return notServed{late}
	} else if err == nil {
		c.printf("served: %s", verify.Printable(f.WaitServed))
	}
	return err
}

type notServed struct{ error }

func (notServed) Explain() (reason, fix string) {
	return notServedReason, "The push itself is safe. Likely causes: Pages is not switched on for this branch and folder; " +
		"the push was made with a token, such as GITHUB_TOKEN, whose pushes start no Pages build; " +
		"the URL is not this publication's; or the host is slow, and --wait-timeout is too short."
}
