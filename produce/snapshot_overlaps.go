package produce

import (
	"context"

	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// overlaps finds two versions of one id that are live at one height. It sorts their lives on disk.
type overlaps struct {
	*state
	lives extsort.Sorter[life]
	key   []byte
	// suspects has, for each entity, the only ids that can have two versions; or nil, if any can.
	suspects []map[digest.Sum]bool
}

// A life is two words of the hash of a version's entity and id, and then its _lower and its _upper.
type life [4]uint64

// maxSuspects is the most closed versions that are worth a look before the scan.
const maxSuspects = 2000

// findSuspects saves most snapshots the sort. A unique index lets an id have only one open
// version, so the other must be closed above the floor, and without history few are.
func (o *overlaps) findSuspects(ctx context.Context) error {
	o.suspects = make([]map[digest.Sum]bool, len(o.entities))
	for i := range o.entities {
		entity := &o.entities[i]
		unique, err := o.hasOpenIndex(ctx, entity)
		if err != nil {
			return err
		}
		if !unique {
			continue
		}
		closed := o.selectColumns(entity, entity.ID) + ` WHERE _upper > ? LIMIT ?`
		rows, err := o.db.all(ctx, closed, o.floor.Number, int64(maxSuspects+1))
		if err != nil {
			return err
		}
		if len(rows) > maxSuspects {
			continue
		}
		o.suspects[i] = map[digest.Sum]bool{}
		for _, row := range rows {
			o.suspects[i][o.hashID(entity, row)] = true
		}
	}
	return nil
}

// hasOpenIndex reports whether an entity has etherfold's unique index of open versions. A server is not asked.
func (o *overlaps) hasOpenIndex(ctx context.Context, entity *snapshot.Declaration) (bool, error) {
	if !o.db.isFile() {
		return false, nil
	}
	const query = `SELECT 1 FROM sqlite_schema WHERE name = ? AND sql LIKE 'CREATE UNIQUE INDEX %WHERE _upper IS NULL'`
	rows, err := o.db.all(ctx, query, "_"+o.generation.Digest+"_"+entity.Name+"_open")
	return len(rows) > 0, err
}

func (o *overlaps) add(entity int, v version) error {
	suspects := o.suspects[entity]
	if suspects != nil && len(suspects) == 0 {
		return nil
	}
	id := o.hashID(&o.entities[entity], v)
	if suspects != nil && !suspects[id] {
		return nil
	}
	return o.lives.Add(life{id.High, id.Low, uint64(max(v.lower(), o.floor.Number)), uint64(v.upper())})
}

func (o *overlaps) hashID(entity *snapshot.Declaration, v version) digest.Sum {
	o.key = append(append(o.key[:0], entity.Name...), 0)
	o.key = appendKey(o.key, v.id(entity))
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
	for i := range o.entities {
		entity := &o.entities[i]
		var rowids []int64
		err := o.eachLive(ctx, entity, height, height, func(v version) error {
			if o.hashID(entity, v) != id {
				return nil
			}
			rowids = append(rowids, v.rowid())
			if len(rowids) == 1 {
				return nil
			}
			const problem = "the row %.200q of entity %s has two live versions in block %d (_rowid %d and %d)"
			return o.inconsistent(problem, v.idText(entity), entity.Name, height, rowids[0], rowids[1]).
				With("entity", entity.Name).
				With("id", v.idText(entity)).
				With("rowids", rowids)
		})
		if err != nil {
			return err
		}
	}
	return o.inconsistent("a row has two live versions in block %d", height)
}

func (o *overlaps) close() {
	_ = o.lives.Close() // it holds only a temporary file
}
