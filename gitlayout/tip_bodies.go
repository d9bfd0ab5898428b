package gitlayout

import (
	"context"
	"path"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// productionAndPreviews returns "" and then the name of each preview that has an index.
// It fetches all their indexes and ledgers at once.
func (t *Tip) productionAndPreviews(ctx context.Context) ([]string, error) {
	names, err := t.previewNames(ctx)
	if err != nil {
		return nil, err
	}
	all := append([]string{""}, names...)
	files := slices.Concat(mapped(all, t.b.layout.Index), mapped(all, t.b.layout.Ledger))
	if err := t.b.prefetch(ctx, []*Tip{t}, files); err != nil {
		return nil, err
	}
	found := []string{""}
	for _, name := range names {
		blob, err := t.blob(ctx, t.b.layout.Index(name))
		if err != nil {
			return nil, err
		}
		if !blob.IsZero() {
			found = append(found, name)
		}
	}
	return found, nil
}

// bodies lists the bodies of a preview, or production's for "": flat ones and those under bodies/.
func (t *Tip) bodies(ctx context.Context, preview string) ([]stored, error) {
	dir := t.b.layout.Dir(preview)
	sharded, err := t.files(ctx, path.Join(dir, layout.BodiesDir))
	if err != nil {
		return nil, err
	}
	flat, err := t.filesIn(ctx, dir)
	isNoBody := func(f stored) bool {
		role, _ := t.b.layout.RoleOf(f.path)
		return role != layout.RoleBody
	}
	return slices.DeleteFunc(slices.Concat(sharded, flat), isNoBody), err
}

// filesIn lists the regular files of one folder.
func (t *Tip) filesIn(ctx context.Context, dir string) ([]stored, error) {
	children, err := t.children(ctx, dir)
	var files []stored
	for _, child := range children {
		if isFile(child) {
			files = append(files, stored{path.Join(dir, child.Name), child.Hash})
		}
	}
	return files, err
}

// measure returns the bodies' sizes. Git tells a blob's size only by sending it,
// so it downloads those whose size is not known, which another tool added.
func (b *Branch) measure(ctx context.Context, files []stored, known map[string]int64) ([]Body, error) {
	unknown := slices.DeleteFunc(slices.Clone(files), func(f stored) bool {
		_, ok := known[f.path]
		return ok
	})
	if err := b.repo.FetchObjects(ctx, blobsOf(unknown)); err != nil {
		return nil, err
	}
	bodies := make([]Body, len(files))
	for i, f := range files {
		size, ok := known[f.path]
		if !ok {
			content, err := b.fileOf(ctx, f)
			if err != nil {
				return nil, err
			}
			size = content.Size
		}
		bodies[i] = Body{f.path, size}
	}
	return bodies, nil
}

// inventory returns every body on the branch with its size, production's first.
func (t *Tip) inventory(ctx context.Context, events past) ([]Body, error) {
	previews, err := t.productionAndPreviews(ctx)
	if err != nil {
		return nil, err
	}
	var all []stored
	for _, preview := range previews {
		files, err := t.bodies(ctx, preview)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return t.b.measure(ctx, all, events.sizes())
}

// inUse returns the content hashes that must stay: each body that any index
// names, the bundle of each processor that one names, and each pin.
func (t *Tip) inUse(ctx context.Context) (map[string]bool, error) {
	previews, err := t.productionAndPreviews(ctx)
	if err != nil {
		return nil, err
	}
	l, err := t.ledger(ctx, "")
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for contentHash := range l.Pins {
		used[contentHash] = true
	}
	for _, preview := range previews {
		in, err := t.entries(ctx, preview)
		if err != nil {
			return nil, err
		}
		if in.unreadable != nil {
			return nil, format.Refuse(index.Unreadable,
				"%s is not a valid index, so the bodies that it needs are unknown", t.b.layout.Index(preview)).
				Suggest("Run `%s`.", t.b.Command("restore"))
		}
		for _, e := range in.list {
			// Another tool's entry may give a hash that its body's name does not have.
			file, _ := t.b.layout.Resolve(preview, e.body())
			hashes := []string{hashOf(file), hashOf(e.body()), e.snapshot.ContentHash, e.seed.ContentHash}
			for _, contentHash := range append(hashes, e.snapshot.Processor) {
				used[contentHash] = true
			}
		}
	}
	return used, nil
}
