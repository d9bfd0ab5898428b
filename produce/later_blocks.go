package produce

import "context"

// LaterBlocks counts the blocks that the snapshot has after its floor, which a tab applies one by one.
func (p *Plan) LaterBlocks(ctx context.Context) (int64, error) {
	s := p.state
	query := `SELECT count(*) FROM ` + s.fixed("blocks") + ` WHERE number > ? AND number <= ?`
	rows, err := s.db.all(ctx, query, p.Floor, p.TakenAt.Number)
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	return rows[0][0].Int, nil
}
