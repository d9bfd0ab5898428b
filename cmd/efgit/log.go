package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
)

type logCmd struct {
	Generation   string  `var:"-" placeholder:"DIGEST|LABEL" help:"Only this generation. A digest may be abbreviated."`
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
	return `It downloads no body. A record is flagged withdrawn if its body has been declared wrong since, ` +
		`corrected if the run had --correct, and foreign if efgit did not make the commit. ` +
		`The flags entry-lost and rollback mark an entry that was dropped or lowered. ` +
		`The note signed says that the commit has a signature; git verify-commit says whose.

Example:

	efgit log -n 20
	efgit log --repo site.git --at 2026-09-27T12:00:00Z`
}

func (cmd *logCmd) Run(ctx context.Context, c *console) error {
	query := history.Query{
		Generation: cmd.Generation, Processor: cmd.Processor, Stream: cmd.Stream,
		Since: cmd.Since.Time, Until: cmd.Until.Time, At: cmd.At.Time,
		Previews: cmd.Previews, Limit: int(cmd.MaxCount),
	}
	return cmd.withTip(ctx, c, func(tip *gitlayout.Tip) error {
		if err := tip.CheckKeeper(ctx); format.Reason(err) == gitlayout.Damaged {
			e := format.Explain(err)
			c.warnf("%s: the log is not whole: %s. %s", e.Reason, e.Problem, e.Fix)
		} else if err != nil {
			return err
		}
		if cmd.ByGeneration {
			lives, log, err := query.Lives(ctx, tip)
			if err != nil {
				return err
			}
			header := []string{"GENERATION", "FIRST", "LAST", "CUT", "COUNT", "LONGEST GAP"}
			return printLog(c, log, header, lives, lifeRows)
		}
		log, err := query.Run(ctx, tip)
		if err != nil {
			return err
		}
		header := []string{"TIME", "COMMIT", "ACTION", "GENERATION", "CUT", "SIZE", "NOTES"}
		return printLog(c, log, header, log.Records, recordRows)
	})
}

// printLog prints the items as a table, or as one line of JSON each.
func printLog[T any](c *console, log history.Log, header []string, items []T, rows func([]T) [][]string) error {
	if log.HidPreviews && !c.json {
		c.notef("Previews are left out; add --previews to see them.")
	}
	if len(log.Records) == 0 {
		c.notef("No record matches.")
		return nil
	}
	if !c.json {
		c.table(header, rows(items))
		return nil
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	var err error
	c.emitLines(func(yield func([]byte) bool) {
		for _, item := range items {
			line.Reset()
			err = encoder.Encode(item)
			if err != nil || !yield(bytes.TrimSpace(line.Bytes())) {
				return
			}
		}
	})
	return err
}

// recordRows gives each new epoch a line, after that of the record that began it.
func recordRows(records []gitlayout.Record) [][]string {
	rows := make([][]string, 0, len(records))
	for _, r := range records {
		rows = append(rows, recordRow(r))
		if r.Epoch != 0 {
			rows = append(rows, epochRow(r, gitlayout.Epoch{Key: r.Key(), Epoch: r.Epoch}))
		}
		for _, epoch := range r.OtherEpochs {
			rows = append(rows, epochRow(r, epoch))
		}
	}
	return rows
}

func epochRow(r gitlayout.Record, e gitlayout.Epoch) []string {
	var notes rowNotes
	notes.add(r.Preview != "", r.Preview)
	const text = "epoch %d of %s: players' tabs drop what they have of it, and start again from what is published"
	notes.add(true, fmt.Sprintf(text, e.Epoch, format.Short(e.Key)))
	return []string{timeText(r.Time), format.Short(r.Commit), "new epoch", "", "", "", notes.String()}
}

func recordRow(r gitlayout.Record) []string {
	cut, size := "", ""
	if r.Body != "" {
		cut = fmt.Sprint(r.Cut)
	}
	if r.Size != 0 {
		size = bytesText(r.Size)
	}
	commit, generation := format.Short(r.Commit), format.Short(r.Generation)
	return []string{timeText(r.Time), commit, r.Action, generation, cut, size, notesOf(r)}
}

func notesOf(r gitlayout.Record) string {
	_, targetIsHash := format.HashDigits(r.Target)
	var notes rowNotes
	notes.add(len(r.Flags) > 0, "["+strings.Join(r.Flags, ", ")+"]")
	notes.addLabels(r.Labels)
	notes.add(r.Preview != "", r.Preview)
	notes.add(r.Generation == "" && r.Body != "", "seed of "+format.Short(r.Stream))
	notes.add(r.Seed != nil && !r.Seed.Withdrawn, "with a seed")
	notes.add(r.Seed != nil && r.Seed.Withdrawn, "with a seed that is withdrawn")
	notes.add(r.Withdrew > 0, "withdrew "+countText(r.Withdrew, "body", "bodies"))
	notes.add(r.Added > 0, "added "+countText(r.Added, "body", "bodies"))
	notes.add(r.Removed > 0, "removed "+countText(r.Removed, "body", "bodies"))
	notes.add(targetIsHash, format.Short(r.Target))
	notes.add(!targetIsHash && r.Target != "", "from "+r.Target)
	if r.Note != "" {
		notes.add(true, fmt.Sprintf("%q", r.Note))
	}
	notes.add(r.Author != "", "by "+r.Author)
	notes.add(r.Signed != nil && *r.Signed, "signed")
	notes.add(r.SourceCommit != "", "source "+format.Short(r.SourceCommit))
	notes.add(r.Run != "", r.Run)
	return notes.String()
}

func lifeRows(lives []*history.Life) [][]string { return rowsOf(lives, lifeRow) }

func lifeRow(l *history.Life) []string {
	var notes rowNotes
	notes.addLabels(l.Labels)
	notes.add(l.Preview != "", l.Preview)
	notes.add(l.Withdrawn > 0, fmt.Sprint(l.Withdrawn, " withdrawn"))
	gap := spanText(time.Duration(l.LongestGap) * time.Second)
	return []string{
		format.Short(l.Generation), timeText(l.First), timeText(l.Last),
		fmt.Sprint(l.Cut), fmt.Sprint(l.Count), gap, notes.String(),
	}
}

// rowNotes are the last cell of a row.
type rowNotes []string

func (n *rowNotes) add(when bool, note string) {
	if when {
		*n = append(*n, note)
	}
}

// addLabels writes labels as git writes the refs of a commit.
func (n *rowNotes) addLabels(labels []string) {
	n.add(len(labels) > 0, "("+strings.Join(labels, ", ")+")")
}

func (n *rowNotes) String() string { return strings.Join(*n, "  ") }
