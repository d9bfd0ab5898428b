package produce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/verify"
)

// A logDifference is what changes from a published seed's events to the stored ones.
type logDifference struct {
	published, stored       int64
	removed, added, changed int64
	otherHash               bool // some block has another hash
	examples                []string
	bodyErr                 error // why the published seed could not be read
}

func (d *logDifference) same() bool { return d.removed+d.added+d.changed == 0 }

func (d *logDifference) note(count *int64, change string, event *seed.Event) {
	*count++
	if *count <= exampleRows {
		const example = "  %s log %d of block %d, transaction %.80q"
		line := fmt.Sprintf(example, change, event.LogIndex, event.BlockNumber, event.TransactionHash)
		d.examples = append(d.examples, line)
	}
}

// diff walks a published seed and the stored logs side by side, as both are in the order of the chain.
func (s *stream) diff(ctx context.Context, body verify.Body, blocks index.Coverage) (*logDifference, error) {
	var storedErr error
	nextStored, stop := iter.Pull(func(yield func(*seed.Event) bool) {
		storedErr = s.read(ctx, blocks, func(event *seed.Event) error {
			if !yield(event) {
				return errEnough
			}
			return nil
		})
	})
	defer stop()

	d := &logDifference{}
	var hasher digest.Hasher
	ours, more := nextStored()
	advance := func() {
		d.stored++
		ours, more = nextStored()
	}
	d.bodyErr = verify.SeedEvents(ctx, body, s.options.Limits, func(theirs *seed.Event) error {
		if theirs.BlockNumber < blocks.FromBlock || theirs.BlockNumber > blocks.ToBlock {
			return nil
		}
		d.published++
		for more && compareLogs(ours, theirs) < 0 {
			d.note(&d.added, "added", ours)
			advance()
		}
		if !more || compareLogs(ours, theirs) > 0 {
			d.note(&d.removed, "removed", theirs)
			return nil
		}
		if hasher.Event(ours) != hasher.Event(theirs) {
			d.note(&d.changed, "changed", theirs)
			d.otherHash = d.otherHash || !strings.EqualFold(ours.BlockHash, theirs.BlockHash)
		}
		advance()
		return nil
	})
	for more && d.bodyErr == nil {
		d.note(&d.added, "added", ours)
		advance()
	}
	// storedErr is set only if the stored logs were read to their end, or failed.
	return d, cmp.Or(storedErr, ctx.Err())
}

var errEnough = errors.New("no more events are needed")

func compareLogs(a, b *seed.Event) int {
	return cmp.Or(cmp.Compare(a.BlockNumber, b.BlockNumber), cmp.Compare(a.LogIndex, b.LogIndex))
}

func (s *stream) contradiction(blocks index.Coverage, d *logDifference) error {
	const problem = "the database does not give the published seed of stream %s in blocks %d to %d:"
	refusal := format.Refuse(index.Contradicts, problem, s.digest, blocks.FromBlock, blocks.ToBlock).
		With("stream", s.digest)
	if d.bodyErr != nil {
		refusal.Problem += indented([]string{"the events cannot be listed: " + format.Explain(d.bodyErr).Problem})
		return refusal.Suggest("The digests of the events differ. %s", waysOut)
	}
	const counts = "%d events are published and %d are in the database (%d removed, %d added, %d changed)"
	summary := fmt.Sprintf(counts, d.published, d.stored, d.removed, d.added, d.changed)
	refusal.Problem += indented(append([]string{summary}, d.examples...))
	cause := "Perhaps a node left out logs, or the database was edited."
	if d.otherHash {
		cause = "A block has another hash: the likely cause is a reorg deeper than the finality."
	}
	return refusal.Suggest("%s %s", cause, waysOut).With("publishedEvents", d.published).With("events", d.stored)
}
