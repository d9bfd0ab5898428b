// Package health answers "is everything fine?" for `efgit status`. It looks at each link of the
// chain from a project's checkout to its players, and says what to do where one is broken.
// It downloads no snapshot and no seed: `efgit verify` does that.
package health

import (
	"context"
	"fmt"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/verify"
)

// A State is what was found of a link.
type State string

// The states, from the best to the worst.
const (
	OK        State = "ok"
	Unchecked State = "unchecked"
	Broken    State = "broken"
)

// A Link is one thing that must hold for a player to start from fresh rows.
type Link struct {
	Name    string `json:"link"`
	Subject string `json:"subject,omitempty"` // which ref or mirror
	State   State  `json:"state"`
	Reason  string `json:"reason,omitempty"` // of a broken link
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func fine(message string, args ...any) Link {
	return Link{State: OK, Message: fmt.Sprintf(message, args...)}
}

func unchecked(message string, args ...any) Link {
	return Link{State: Unchecked, Message: fmt.Sprintf(message, args...)}
}

func broken(reason, message string, args ...any) Link {
	return Link{State: Broken, Reason: reason, Message: fmt.Sprintf(message, args...)}
}

// linkOf takes an error that has a reason for a broken link. Any other only kept the link from being checked.
func linkOf(err error) Link {
	e := format.Explain(err)
	if e.Reason == format.Unexplained || e.Reason == format.Usage {
		return unchecked("%s", e.Problem)
	}
	return broken(e.Reason, "%s", e.Problem).next("%s", e.Fix)
}

func (l Link) next(fix string, args ...any) Link {
	l.Fix = fmt.Sprintf(fix, args...)
	return l
}

func (l Link) named(name, subject string) Link {
	l.Name, l.Subject = name, subject
	return l
}

// A Report is the answer to "is everything fine?".
type Report struct {
	Health State  `json:"health"` // the worst of the links' states
	Links  []Link `json:"links"`
}

// A Chain is what a project says of itself. A link whose part is empty stays unchecked.
type Chain struct {
	Bundle    string     // the file of the checkout's processor
	App       verify.App // the checkout's. Its Fetcher serves every link
	SourceErr error      // why App has no Source, if one was named
	Refs      []string   // if there are none, every label counts as one
	MaxAge    time.Duration
	Keys      signature.Keys
	SiteURL   string
	Mirrors   []gitlayout.Options
	AppBundle string // the URL of the deployed app's processor
	SiteLimit int64
	Now       time.Time
}

// Check checks the chain of a publication whose status has been read. A directory or a served site has no tip.
func (c Chain) Check(ctx context.Context, tip *gitlayout.Tip, s *history.Status) (Report, error) {
	links := append([]Link{c.ofBundle(ctx, s).named("bundle", "")}, c.ofRefs(s)...)
	if tip == nil {
		links = append(links,
			unchecked("with --dir or --url, its history, keys, mirrors and room are not read").named("branch", ""),
			c.ofApp(ctx, s).named("app", ""),
		)
	} else {
		links = append(links, c.ofBranch(ctx, tip, s)...)
	}
	report := Report{OK, links}
	for i, link := range links {
		if s.Damage != "" && link.Reason == verify.NoEntry {
			links[i] = unchecked("the damage may have taken its entry").named(link.Name, link.Subject)
		}
		if links[i].State != OK && report.Health != Broken {
			report.Health = links[i].State
		}
	}
	return report, context.Cause(ctx)
}

func (c Chain) ofBranch(ctx context.Context, tip *gitlayout.Tip, s *history.Status) []Link {
	links := []Link{ofHistory(tip, s).named("branch", "")}
	links = append(links, c.ofSignatures(ctx, tip, s)...)
	links = append(links, c.ofSite(ctx, tip, s).named("site", ""))
	for _, mirror := range c.Mirrors {
		links = append(links, ofMirror(ctx, tip, mirror))
	}
	return append(links,
		c.ofApp(ctx, s).named("app", ""),
		c.ofRoom(tip, s).named("room", ""),
		ofRepository(s).named("repository", ""),
	)
}
