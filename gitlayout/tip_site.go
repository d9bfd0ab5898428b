package gitlayout

import (
	"context"
	"io"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// Site returns the files around a preview's index, or around production's for "".
// No path leads out of the served folder.
func (t *Tip) Site(preview string) index.Site { return site{t, preview} }

type site struct {
	tip     *Tip
	preview string
}

func (s site) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	file, ok := s.tip.b.layout.Resolve(s.preview, path)
	if !ok {
		return nil, s.tip.notThere(path)
	}
	return s.tip.open(ctx, file)
}

func (s site) Has(ctx context.Context, path string) (bool, error) {
	file, ok := s.tip.b.layout.Resolve(s.preview, path)
	if !ok {
		return false, nil
	}
	blob, err := s.tip.blob(ctx, file)
	return !blob.IsZero(), err
}

// Locate prefers a copy that is there: sharded, flat as etherfold writes it, or production's.
func (s site) Locate(ctx context.Context, name string) (string, bool, error) {
	places := []string{layout.Sharded(name), name}
	if s.preview != "" {
		places = append(places, "../../"+layout.Sharded(name), "../../"+name)
	}
	for _, place := range places {
		if present, err := s.Has(ctx, place); present || err != nil {
			return place, present, err
		}
	}
	return layout.Sharded(name), false, nil
}
