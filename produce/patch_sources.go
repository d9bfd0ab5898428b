package produce

import (
	"context"
	"iter"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/sqlconn"
	"github.com/efgit/efgit/verify"
)

// readChanges is a database's changeReader. It reads only the versions that were written or closed above the cut.
func (s *state) readChanges(ctx context.Context, cut int64, net *netChanges) (snapshot.Head, error) {
	net.entities = s.entities
	head := s.head(s.blockTime())
	if cut >= s.takenAt.Number {
		return head, nil
	}
	return head, s.undisturbed(ctx, func() error {
		for entity := range s.entities {
			if err := s.readChangesOf(ctx, entity, cut, net); err != nil {
				return err
			}
		}
		return nil
	})
}

// readChangesOf deletes each row that was closed, and then sets each that was written and is still live.
func (s *state) readChangesOf(ctx context.Context, entity int, cut int64, net *netChanges) error {
	declaration := &s.entities[entity]
	var encoder rowEncoder
	add := func(v version, changes ...rowChange) error {
		line, err := encoder.encode(declaration, v)
		if err != nil {
			return errNoPatch // no snapshot has this version, so neither state is what it should be
		}
		for _, c := range changes {
			c.entity, c.line = entity, line
			if err := net.add(c); err != nil {
				return err
			}
		}
		return nil
	}
	err := scanAll(ctx, s.changedAbove(declaration, upperColumn, cut), func(row []sqlconn.Value) error {
		if version(row).lower() > cut {
			return nil
		}
		return add(row, rowChange{}, rowChange{isLater: true, isDelete: true})
	})
	if err != nil {
		return err
	}
	return scanAll(ctx, s.changedAbove(declaration, lowerColumn, cut), func(row []sqlconn.Value) error {
		if version(row).upper() <= s.takenAt.Number {
			return nil
		}
		return add(row, rowChange{isLater: true})
	})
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
