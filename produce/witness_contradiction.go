package produce

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/verify"
)

// waysOut ends the advice of every contradiction.
const waysOut = "If what is published is right, publish from a good database. " +
	"If this database is right, run `efgit publish --correct`."

// A contradiction names this many rows of each kind, in this many entities.
const (
	exampleRows     = 3
	exampleEntities = 10
)

// contradiction describes how a state differs from an entry. It returns nil if the
// entry's body, which outranks any digest that is kept beside it, shows no difference.
func (w *StateWitness) contradiction(ctx context.Context, entry index.Snapshot, body verify.Body, ours view) error {
	var lines []string
	if ours.takenAt != entry.TakenAt {
		lines = append(lines, blockDifference(entry.TakenAt, ours.takenAt))
	}
	var entities []verify.EntityDiff
	if ours.unreadable == "" {
		write := func(ctx context.Context, out io.Writer) error {
			if ours.takenAt == (format.Block{}) {
				return w.writeEmpty(out, entry.Cut)
			}
			return w.writeAt(ctx, out, entry.Cut)
		}
		difference, err := verify.Diff(ctx, body, verify.Body{Open: verify.Piped(write)}, exampleRows, w.options.Limits)
		switch {
		case errors.Is(err, ErrMoved) || ctx.Err() != nil:
			return err
		case err != nil:
			lines = append(lines, "the rows cannot be listed: "+format.Explain(err).Problem)
		case difference.Same() && len(lines) == 0:
			return nil
		default:
			entities = slices.DeleteFunc(difference.Entities, func(e verify.EntityDiff) bool { return !e.Differs() })
			lines = slices.Concat(lines, difference.Declarations, entityDifferences(entities))
		}
	}
	const problem = "the database does not give the snapshot of generation %s that is published at cut %d%s:%s"
	return format.Refuse(index.Contradicts, problem, w.generation.Digest, entry.Cut, namesOf(entities), indented(lines)).
		Suggest("%s %s", likelyCause(entry.TakenAt, ours.takenAt, entities), waysOut).
		With("generation", w.generation.Digest).
		With("publishedCut", entry.Cut).
		With("publishedTakenAt", entry.TakenAt).
		With("takenAt", ours.takenAt).
		With("entities", entities)
}

// indented lists differences below a problem. Text from a database or a body cannot start a line of its own there.
func indented(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("\n  " + strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
	}
	return text.String()
}

// writeEmpty writes the snapshot of a cut by which no block is recorded.
func (s *state) writeEmpty(out io.Writer, cut int64) error {
	block := format.Block{Number: cut, Hash: "none"}
	head := snapshot.Head{TakenAt: block, Floor: cut, Cursor: s.cursor.At(cut).String()}
	w := snapshot.NewWriter(out, head, s.entities)
	return errors.Join(w.Block(block), w.Flush())
}

func blockDifference(published, ours format.Block) string {
	describe := func(b format.Block) string {
		return fmt.Sprintf("%d (hash %.80q, time %d)", b.Number, b.Hash, b.Timestamp)
	}
	if ours == (format.Block{}) {
		return "its last block is " + describe(published) + ", and the database records no block up to that cut"
	}
	return fmt.Sprintf("its last block is %s, and the database's is %s", describe(published), describe(ours))
}

// namesOf lets the first line, which is all that some logs show, say where the difference is.
func namesOf(entities []verify.EntityDiff) string {
	if len(entities) == 0 {
		return ""
	}
	var names []string
	for _, e := range entities {
		names = append(names, e.Entity)
	}
	return fmt.Sprintf(", in %.200s", strings.Join(names, ", "))
}

func entityDifferences(entities []verify.EntityDiff) (lines []string) {
	for i, e := range entities {
		if i == exampleEntities {
			return append(lines, fmt.Sprintf("and %d more entities", len(entities)-i))
		}
		const counts = "%s has %d rows published and %d in the database (%d removed, %d added, %d changed)"
		lines = append(lines, fmt.Sprintf(counts, e.Entity, e.RowsA, e.RowsB, e.Removed, e.Added, e.Changed))
		for _, row := range e.Examples {
			lines = append(lines, fmt.Sprintf("  %.200s", row))
		}
	}
	return lines
}

func likelyCause(published, ours format.Block, entities []verify.EntityDiff) string {
	onlyMissing := !slices.ContainsFunc(entities, func(e verify.EntityDiff) bool { return e.Added+e.Changed > 0 })
	switch {
	case ours == format.Block{}:
		return "The database starts late: perhaps it was folded from a later block."
	case ours.Number == published.Number && ours.Hash != published.Hash:
		return "The block has another hash: the likely cause is a reorg deeper than the finality."
	case ours != published:
		return "The blocks differ: the likely cause is a node that left out logs, or a reorg deeper than the finality."
	case len(entities) == 0:
		return "The digests of the rows differ."
	case onlyMissing:
		return "Rows are only missing: perhaps a prune has not finished, or the database is a bad copy or starts late."
	}
	return "The same blocks give other rows: " +
		"perhaps a node left out logs, a handler is not deterministic, or the database was edited."
}
