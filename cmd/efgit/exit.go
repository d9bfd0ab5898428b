package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/job/publish"
)

const (
	exitDone      = 0
	exitFailed    = 1
	exitUsage     = 2
	exitRefused   = 3
	exitFaults    = 4
	exitNotServed = 5
)

// reported ends a command that has printed its own result with an exit code.
type reported int

func (r reported) Error() string { return fmt.Sprintf("exit status %d", int(r)) }

func usagef(problem string, args ...any) error {
	return format.Refuse(format.Usage, problem, args...)
}

// A problem is a refusal or a failure as --json gives it.
type problem struct {
	Outcome string         `json:"outcome"`
	Reason  string         `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
	Fix     string         `json:"fix,omitempty"`
	Values  map[string]any `json:"values,omitempty"`
}

func problemOf(err error) problem {
	e := format.Explain(err)
	p := problem{Outcome: "failed", Reason: e.Reason, Message: e.Problem, Fix: e.Fix, Values: e.Values}
	if e.Refused {
		p.Outcome = "refused"
	}
	return p
}

func (p problem) exitCode() int {
	switch {
	case p.Reason == format.Usage:
		return exitUsage
	case p.Reason == publish.NotServed:
		return exitNotServed
	case p.Outcome == "refused":
		return exitRefused
	}
	return exitFailed
}

// explain tells people of a problem.
func (c *console) explain(p problem) {
	switch p.Reason {
	case format.Usage:
		c.notef("efgit: usage: %s", p.Message)
	case format.Unexplained:
		c.notef("efgit: failed: %s", p.Message)
	default:
		c.noteReason(fmt.Sprintf("efgit: %s (%s)", p.Outcome, p.Reason), p.Reason, p.Message)
	}
	if p.Fix != "" {
		c.notef("  %s", p.Fix)
	}
}

// noteReason writes a message after a heading. Only a contradiction has several lines, one for each difference.
func (c *console) noteReason(heading, reason, message string) {
	lines := []string{message}
	if reason == index.Contradicts {
		lines = strings.Split(message, "\n  ")
	}
	c.notef("%s: %s", heading, lines[0])
	for _, line := range lines[1:] {
		c.notef("  %s", line)
	}
}

// finish reports how a command ended, and returns the exit code.
func (c *console) finish(err error) int {
	code, isReported := errors.AsType[reported](err)
	succeeded := err == nil || isReported && code == exitDone
	switch {
	case succeeded && c.stdout.err != nil:
		err = fmt.Errorf("the output was lost: %w", c.stdout.err)
	case succeeded, isReported:
		return int(code)
	}
	p := problemOf(err)
	c.explain(p)
	_ = c.emit(p) // the exit code is already not zero
	return p.exitCode()
}
