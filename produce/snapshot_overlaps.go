package produce

import (
	"cmp"
	"context"
	"strings"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// overlaps finds two versions of one id that are live at one height. It sorts their lives on disk.
type overlaps struct {
	*state
	lives extsort.Sorter[life]
	key   []byte
	// suspects has, for each table, the only ids that can have two versions; or nil, if any can.
	suspects []map[digest.Sum]bool
}

// A life is two words of the hash of a version's entity and id, and then its _lower and its _upper.
type life [4]uint64

// findSuspects saves most snapshots the sort. A unique index lets an id have only one open version,
// so the other must be closed above the floor, and without history few are. A server is not asked.
func (o *overlaps) findSuspects(ctx context.Context) error {
	const most = 2000 // closed versions that are worth a look before the scan
	const isUnique = `SELECT 1 FROM sqlite_schema WHERE name = ? AND sql LIKE 'CREATE UNIQUE INDEX %WHERE _upper IS NULL'`
	o.suspects = make([]map[digest.Sum]bool, len(o.tables))
	if !o.db.isFile() {
		return nil
	}
	for i, t := range o.tables {
		unique, err := o.db.all(ctx, isUnique, "_"+o.generation.Digest+"_"+t.Name+"_open")
		if err != nil {
			return err
		}
		query := `SELECT _rowid, _lower, _upper, "` + strings.Join(t.ID, `", "`) + `" FROM ` + t.sqlName
		closed, err := o.db.all(ctx, query+` WHERE _upper > ? LIMIT ?`, o.floor.Number, int64(most+1))
		if err != nil {
			return err
		}
		if len(unique) > 0 && len(closed) <= most {
			o.suspects[i] = map[digest.Sum]bool{}
			for _, row := range closed {
				o.suspects[i][o.hashID(version{t, row})] = true
			}
		}
	}
	return nil
}

func (o *overlaps) add(v version) error {
	suspects := o.suspects[v.position]
	if suspects != nil && len(suspects) == 0 {
		return nil
	}
	id := o.hashID(v)
	if suspects != nil && !suspects[id] {
		return nil
	}
	return o.lives.Add(life{id.High, id.Low, uint64(max(v.lower(), o.floor.Number)), uint64(v.upper())})
}

func (o *overlaps) hashID(v version) digest.Sum {
	o.key = v.appendKey(append(append(o.key[:0], v.Name...), 0))
	return digest.Of(o.key)
}

// finish refuses two versions of one id that are live at one height.
func (o *overlaps) finish(ctx context.Context) error {
	var previous life
	return o.lives.Each(func(next life) error {
		sameID := next[0] == previous[0] && next[1] == previous[1]
		if sameID && next[2] < previous[3] {
			return o.twoVersions(ctx, digest.Sum{High: next[0], Low: next[1]}, int64(next[2]))
		}
		previous = next
		return nil
	})
}

// twoVersions reads the tables again, to name the id that has this hash.
func (o *overlaps) twoVersions(ctx context.Context, id digest.Sum, height int64) error {
	var rowids []int64
	err := o.eachLive(ctx, height, height, func(v version) error {
		if o.hashID(v) == id {
			rowids = append(rowids, v.rowid())
		}
		if len(rowids) < 2 {
			return nil
		}
		const problem = "the row %.200q of entity %s has two live versions in block %d (_rowid %d and %d)"
		return o.inconsistent(problem, v.id(), v.Name, height, rowids[0], rowids[1]).
			With("entity", v.Name).
			With("id", v.id()).
			With("rowids", rowids)
	})
	return cmp.Or[error](err, o.inconsistent("a row has two live versions in block %d", height))
}
