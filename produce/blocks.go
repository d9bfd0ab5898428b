package produce

import (
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

func (s *state) selectBlocks() string {
	return `SELECT number, hash, timestamp FROM ` + s.fixed("blocks")
}

// The orders in which a block is looked for.
const (
	earliest = "ASC"
	latest   = "DESC"
)

// findBlock returns the earliest or the latest of the recorded blocks at or below height.
func (s *state) findBlock(ctx context.Context, height int64, order string) (block format.Block, found bool, err error) {
	rows, err := s.db.all(ctx, s.selectBlocks()+` WHERE number <= ? ORDER BY number `+order+` LIMIT 1`, height)
	if err != nil && !sqlconn.Missing(err) {
		return block, false, err
	}
	if len(rows) == 0 || height < 0 {
		return block, false, nil
	}
	block, err = s.blockOf(rows[0])
	return block, true, err
}

// block is findBlock for a block that a snapshot needs.
func (s *state) block(ctx context.Context, height int64, order string) (format.Block, error) {
	block, found, err := s.findBlock(ctx, height, order)
	if err != nil || found {
		return block, err
	}
	tip := s.cursor.LastToBlock
	why := fmt.Sprintf("it is folded through block %d, and records no block at or below the cut, %d", tip, s.cut)
	return block, s.foldedNothing(why).With("tip", tip).With("cut", s.cut)
}

func (s *state) blockOf(row []sqlconn.Value) (format.Block, error) {
	if !isNumber(row[0]) || row[0].Int < 0 || !isText(row[1]) || len(row[1].Bytes) == 0 || !isNumber(row[2]) {
		return format.Block{}, s.inconsistent("block %d has a malformed number, hash or timestamp", row[0].Int)
	}
	return format.Block{Number: row[0].Int, Hash: string(row[1].Bytes), Timestamp: row[2].Int}, nil
}

// eachBlock visits the recorded blocks above one height and up to another.
func (s *state) eachBlock(ctx context.Context, above, through int64, visit func(format.Block) error) error {
	between := s.selectBlocks() + ` WHERE number > ? AND number <= ? ORDER BY number` + pageLimit
	next := func(ctx context.Context, page *sqlconn.Page, last []sqlconn.Value) error {
		return s.db.some(ctx, page, between, keyAfter(last, above), through)
	}
	return scanAll(ctx, s.db.ascending(next, "the recorded blocks", 0), func(row []sqlconn.Value) error {
		block, err := s.blockOf(row)
		if err != nil {
			return err
		}
		return visit(block)
	})
}
