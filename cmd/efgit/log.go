package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/gitlayout"
)

type logCmd struct {
	Generation   string  `var:"-" placeholder:"DIGEST" help:"Only this generation. A digest may be abbreviated."`
	Processor    string  `var:"-" short:"p" placeholder:"HASH|FILE" help:"Only this processor, or this bundle's."`
	Stream       string  `var:"-" placeholder:"DIGEST" help:"Only this stream."`
	Since        instant `placeholder:"TIME" help:"Only from this time on."`
	Until        instant `placeholder:"TIME" help:"Only up to this time."`
	Previews     bool    `help:"Previews too."`
	MaxCount     uint    `short:"n" placeholder:"N" help:"Only the newest N."`
	At           instant `xor:"view" placeholder:"TIME" help:"Show the index as it stood then: for each entry, the record that set it."`
	ByGeneration bool    `xor:"view" help:"Show each generation's first and last publication, count and longest gap."`
	repoReader
}

func (logCmd) Help() string {
	return `It reads commits alone. For a commit that efgit did not make it compares indexes, and flags the record foreign; entry-lost and rollback mark an entry that was dropped or lowered.

Example:

	efgit log -n 20
	efgit log --repo site.git --at 2026-09-27T12:00:00Z`
}

func (cmd *logCmd) Run(ctx context.Context, c *console) error {
	if bundle, err := os.ReadFile(cmd.Processor); err == nil {
		cmd.Processor = identity.Processor(bundle)
	}
	for flag, digest := range map[string]*string{"--generation": &cmd.Generation, "--processor": &cmd.Processor, "--stream": &cmd.Stream} {
		given := *digest
		if *digest = strings.TrimPrefix(
			strings.ToLower(given),
			"sha256:",
		); strings.Trim(
			*digest,
			"0123456789abcdef",
		) != "" {
			return usagef("%s %q is not a digest or the start of one", flag, given)
		}
	}
	return cmd.read(ctx, c, nil, func(_ *gitlayout.Branch, tip *gitlayout.Tip) error {
		records, err := cmd.collect(ctx, c, tip)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			c.notef("No record matches.")
			return nil
		}
		if cmd.ByGeneration {
			return printLives(c, livesOf(records), int(cmd.MaxCount))
		}
		return printRecords(c, records)
	})
}

func (cmd *logCmd) collect(ctx context.Context, c *console, tip *gitlayout.Tip) ([]gitlayout.Record, error) {
	limit := int(cmd.MaxCount)
	if cmd.ByGeneration {
		limit = 0
	}
	all := tip.Log(ctx, limit)
	if !cmd.At.IsZero() {
		all = tip.Standing(ctx, cmd.At.Time)
	}
	return cmd.filter(c, all, limit)
}

func (cmd *logCmd) filter(c *console, all iter.Seq2[gitlayout.Record, error], limit int) ([]gitlayout.Record, error) {
	var records []gitlayout.Record
	hidden := false
	for r, err := range all {
		switch {
		case err != nil:
			return nil, err
		case !cmd.matches(r):
		case r.Preview != "" && !cmd.Previews:
			hidden = true
		default:
			records = append(records, r)
		}
		if limit > 0 && len(records) == limit {
			break
		}
	}
	if hidden && !c.json {
		c.notef("Previews are left out; add --previews to see them.")
	}
	return records, nil
}

func (cmd *logCmd) matches(r gitlayout.Record) bool {
	return strings.HasPrefix(r.Generation, cmd.Generation) && strings.HasPrefix(r.Stream, cmd.Stream) &&
		strings.HasPrefix(strings.TrimPrefix(r.Processor, "sha256:"), cmd.Processor) &&
		!r.Time.Before(cmd.Since.Time) && (cmd.Until.IsZero() || !r.Time.After(cmd.Until.Time))
}

func printRecords(c *console, records []gitlayout.Record) error {
	var rows [][]string
	for _, r := range records {
		if err := c.emit(r); err != nil {
			return err
		}
		if c.json {
			continue
		}
		cut, size := "", ""
		if r.Body != "" {
			cut = fmt.Sprint(r.Cut)
		}
		if r.Size != 0 {
			size = bytesText(r.Size)
		}
		rows = append(
			rows,
			[]string{
				timeText(r.Time),
				format.Short(r.Commit),
				r.Action,
				format.Short(r.Generation),
				cut,
				size,
				notesOf(r),
			},
		)
	}
	c.table([]string{"TIME", "COMMIT", "ACTION", "GENERATION", "CUT", "SIZE", "NOTES"}, rows)
	return nil
}

func notesOf(r gitlayout.Record) string {
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	note(len(r.Flags) > 0, "["+strings.Join(r.Flags, ", ")+"]")
	note(r.Preview != "", r.Preview)
	note(r.Generation == "" && r.Body != "", "seed of "+format.Short(r.Stream))
	note(r.Seed != nil, "with a seed")
	note(r.Added > 0, "added "+countText(r.Added, "body", "bodies"))
	note(r.Removed > 0, "removed "+countText(r.Removed, "body", "bodies"))
	if _, isHash := format.HashDigits(r.Target); isHash {
		note(true, format.Short(r.Target))
	} else {
		note(r.Target != "", "from "+r.Target)
	}
	note(r.Note != "", fmt.Sprintf("%q", r.Note))
	note(r.SourceCommit != "", "source "+format.Short(r.SourceCommit))
	note(r.Run != "", r.Run)
	return strings.Join(notes, "  ")
}
