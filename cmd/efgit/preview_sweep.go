package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/forge"
)

type previewSweepCmd struct {
	Grace      duration `group:"Preview" default:"24h" placeholder:"DURATION" help:"Spare the previews of pull requests that were closed more recently (24h)."`
	SourceRepo string   `group:"Preview" placeholder:"URL" help:"Sweep only this repository's previews."`
	repoWriter
}

func (previewSweepCmd) Help() string {
	return `It asks about each preview at the source repository that the preview records. A preview stays unless that forge says when its pull request was closed. If a forge cannot tell, the exit code is 1.

Example:

	efgit preview sweep --repo origin`
}

// A ruling is why a sweep removes or keeps one preview.
type ruling struct {
	Preview string `json:"preview"`
	Remove  bool   `json:"remove"`
	Why     string `json:"why"`
	err     error  // if the forge could not tell
}

func (cmd *previewSweepCmd) Run(ctx context.Context, c *console) error {
	only, err := sourceRepo(cmd.SourceRepo)
	if err != nil {
		return err
	}
	return cmd.write(ctx, c, func(b *gitlayout.Branch) error {
		s := sweeper{
			only:   only,
			now:    cmd.now(),
			grace:  time.Duration(cmd.Grace),
			forges: map[string]*sourceForge{},
			kept:   map[gitlayout.Preview]ruling{},
			open:   func(source string) (*forge.Client, error) { return cmd.openForge(ctx, c, b.Repo(), source) },
		}
		var rulings []ruling
		removed, written, err := b.RemovePreviews(
			ctx,
			gitlayout.ActionSweep,
			func(all []gitlayout.PreviewState) (names []string, _ error) {
				rulings = make([]ruling, len(all))
				for i, p := range all {
					if rulings[i] = s.ruling(ctx, p.Preview); rulings[i].Remove {
						names = append(names, p.Name)
					}
				}
				return names, ctx.Err()
			},
		)
		if err != nil {
			return err
		}
		return cmd.report(c, rulings, removed, written)
	})
}

func (cmd *previewSweepCmd) report(c *console, rulings []ruling, removed []string, written gitlayout.Written) error {
	var rows [][]string
	var doubt problem
	for _, v := range rulings {
		fate := "keep"
		if v.Remove {
			fate = "remove"
		}
		rows = append(rows, []string{v.Preview, fate, v.Why})
		if v.err != nil {
			doubt = problemOf(fmt.Errorf("cannot tell whether the pull request of %s is closed: %w", v.Preview, v.err))
		}
	}
	c.table(nil, rows)
	done := cmd.acted(
		c,
		written,
		"swept",
		countText(len(removed), "preview", "previews"),
		"no preview is known to be finished with",
	)
	if doubt.Reason != "" && !written.Changed {
		done.Outcome = doubt.Outcome
	}
	err := c.emit(struct {
		act
		Reason   string   `json:"reason,omitempty"`
		Message  string   `json:"message,omitempty"`
		Fix      string   `json:"fix,omitempty"`
		Removed  []string `json:"removed"`
		Previews []ruling `json:"previews"`
	}{done, doubt.Reason, doubt.Message, doubt.Fix, append([]string{}, removed...), rulings})
	if err != nil || doubt.Reason == "" {
		return err
	}
	c.explain(doubt)
	return reported(exitFailed)
}

type sweeper struct {
	only   string
	now    time.Time
	grace  time.Duration
	open   func(source string) (*forge.Client, error)
	forges map[string]*sourceForge
	// kept outlives a lost race. A ruling to remove does not: the winner may have been the pull request, reopened.
	kept map[gitlayout.Preview]ruling
}

// A sourceForge that has failed is not asked again, so a host that is down costs one wait, however many previews it has.
type sourceForge struct {
	client *forge.Client
	err    error
}

func (s *sweeper) ruling(ctx context.Context, p gitlayout.Preview) ruling {
	v, known := s.kept[p]
	if !known {
		v = s.judge(ctx, p)
		v.Preview = p.Name
	}
	if !v.Remove {
		s.kept[p] = v
	}
	return v
}

func (s *sweeper) judge(ctx context.Context, p gitlayout.Preview) ruling {
	switch {
	case p.PR == 0:
		return ruling{Why: "it records no pull request"}
	case p.SourceRepo == "":
		return ruling{Why: "it records no source repository"}
	case s.only != "" && !strings.EqualFold(s.only, p.SourceRepo):
		return ruling{Why: "it is from " + p.SourceRepo}
	}
	pull, err := s.ask(ctx, p)
	switch {
	case err != nil:
		return ruling{Why: "cannot tell: " + err.Error(), err: err}
	case !pull.Closed():
		return ruling{Why: "open"}
	case s.now.Sub(pull.ClosedAt) < s.grace:
		return ruling{Why: "closed, and spared until " + timeText(pull.ClosedAt.Add(s.grace))}
	}
	return ruling{Remove: true, Why: "closed at " + timeText(pull.ClosedAt)}
}

func (s *sweeper) ask(ctx context.Context, p gitlayout.Preview) (forge.PullRequest, error) {
	f := s.forges[p.SourceRepo]
	if f == nil {
		f = new(sourceForge)
		f.client, f.err = s.open(p.SourceRepo)
		s.forges[p.SourceRepo] = f
	}
	if f.err != nil {
		return forge.PullRequest{}, f.err
	}
	pull, err := f.client.PullRequest(ctx, p.PR)
	if forge.Unavailable(err) {
		f.err = err
	}
	return pull, err
}
