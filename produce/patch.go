package produce

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/scratch"
	"github.com/efgit/efgit/verify"
)

// errNoPatch says that the changes since a state cannot be told. A tab then takes the snapshot.
var errNoPatch = errors.New("the changes are not known")

// A changeReader gives net the entities, and the rows that changed above a cut. It returns the snapshot's head.
type changeReader func(ctx context.Context, cut int64, net *netChanges) (snapshot.Head, error)

// patchesTo returns the Patch of an offer whose snapshot is made by makeBody.
func (s *stage) patchesTo(
	makeBody func(context.Context) (index.File, error), read changeReader,
) func(ctx context.Context, from, to index.Entry) (index.File, error) {
	return func(ctx context.Context, from, to index.Entry) (index.File, error) {
		if from.Digest == "" || from.Cut() > to.Cut() {
			return index.File{}, nil
		}
		made, err := makeBody(ctx)
		if err != nil {
			return index.File{}, err
		}
		step := snapshot.Step{
			From:     snapshot.Point{Cut: from.Cut(), Digest: from.Digest},
			To:       snapshot.Point{Cut: to.Cut(), Digest: made.Digest},
			Snapshot: index.HashOf(made.Path),
		}
		write := func(doc *document) (string, error) { return "", writePatch(ctx, doc, step, read) }
		patch, err := s.get(bodyKey{kind: index.PatchBody, step: step}, write)
		if errors.Is(err, errNoPatch) {
			return index.File{}, nil
		}
		return patch, err
	}
}

func writePatch(ctx context.Context, doc *document, step snapshot.Step, read changeReader) error {
	file, err := scratch.New()
	if err != nil {
		return fmt.Errorf("cannot stage a patch: %w", err)
	}
	defer file.Close()
	net := &netChanges{spool: bufio.NewWriter(file)}
	defer net.byID.Close()
	head, err := read(ctx, step.From.Cut, net)
	if err != nil {
		return err
	}
	replaced, set, err := net.settle()
	if err != nil {
		return err
	}
	// A prune may have taken versions since the comparison.
	from, _ := digest.Parse(step.From.Digest)
	if from.Minus(replaced).Plus(set).String() != step.To.Digest {
		return errNoPatch
	}

	step.Replaced = replaced.String()
	declared := net.entities
	if !slices.Contains(net.needed, true) {
		declared = nil
	}
	return net.write(snapshot.NewPatchWriter(doc, head, step, declared), file)
}

// readChanges is a database's changeReader. It deletes each row that was closed above the cut,
// and then sets each that was written and is still live.
func (s *state) readChanges(ctx context.Context, cut int64, net *netChanges) (snapshot.Head, error) {
	net.entities = s.entities
	if cut >= s.takenAt.Number {
		return s.head(), nil
	}
	var encoder rowEncoder
	add := func(v version) error {
		isNew := v.lower() > cut
		if isNew && v.upper() <= s.takenAt.Number {
			return nil
		}
		line, err := encoder.encode(v)
		if err != nil {
			return errNoPatch // no snapshot has this version, so neither state is what it should be
		}
		if !isNew {
			if err := net.add(rowChange{entity: v.position, line: line}); err != nil {
				return err
			}
		}
		return net.add(rowChange{entity: v.position, line: line, isLater: true, isDelete: !isNew})
	}
	return s.head(), s.undisturbed(ctx, func() error { return s.eachChanged(ctx, cut, add) })
}

// changesIn returns a snapshot's changeReader, which needs its history to reach the cut.
func changesIn(body verify.Body, limits format.Limits) changeReader {
	return func(ctx context.Context, cut int64, net *netChanges) (head snapshot.Head, err error) {
		err = verify.ReadSnapshot(ctx, body, limits, func(r *snapshot.Reader) error {
			head, net.entities = r.Head, r.Entities
			switch {
			case cut < head.Floor:
				return errNoPatch
			case cut >= head.TakenAt.Number:
				return nil
			}
			return replayInto(net, r, cut)
		})
		return head, err
	}
}

func replayInto(net *netChanges, r *snapshot.Reader, cut int64) error {
	var line []byte
	return r.Replay(func(block format.Block, changes iter.Seq[snapshot.Change]) error {
		for c := range changes {
			line = line[:0]
			for _, value := range c.Row {
				line = append(append(line, ','), value...)
			}
			line[0] = '['
			line = append(line, ']')
			entity := slices.IndexFunc(r.Entities, func(d snapshot.Declaration) bool { return d.Name == c.Entity.Name })
			change := rowChange{entity: entity, line: line, isDelete: c.Delete, isLater: block.Number > cut}
			if err := net.add(change); err != nil {
				return err
			}
		}
		return nil
	})
}
