package gitlayout

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/verify"
)

// A Body is a body on the branch.
type Body struct {
	Path string `json:"path"` // from the branch's root
	Size int64  `json:"size"`
}

// TotalSize adds up the sizes of bodies.
func TotalSize(bodies []Body) (total int64) {
	for _, body := range bodies {
		total += body.Size
	}
	return total
}

// Sizes returns the size of each body that efgit has added or removed, by path.
func (events Events) Sizes() map[string]int64 {
	sizes := map[string]int64{}
	for _, e := range slices.Backward(events) {
		for _, f := range slices.Concat(e.Removed, e.Added) {
			sizes[f.Path] = f.Size
		}
	}
	return sizes
}

// previewFolders lists the folders under previews/. Some may be another tool's, with no index.
func (t *Tip) previewFolders(ctx context.Context) ([]string, error) {
	children, err := t.Git.Names(ctx, t.Branch.Layout.Previews())
	var names []string
	for _, child := range children {
		if name, isFolder := strings.CutSuffix(child, "/"); isFolder && layout.CheckPreviewName(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Previews returns the name of each preview that has an index. It fetches their indexes and ledgers, and production's, at once.
func (t *Tip) Previews(ctx context.Context) ([]string, error) {
	folders, err := t.previewFolders(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.prefetch(ctx, append(folders, ""), index.FileName, layout.LedgerName); err != nil {
		return nil, err
	}
	var found []string
	for _, name := range folders {
		hasIndex, err := t.Git.Has(ctx, t.Branch.Layout.Index(name))
		if err != nil {
			return nil, err
		}
		if hasIndex {
			found = append(found, name)
		}
	}
	return found, nil
}

// Folders returns "", for production, and then the previews.
func (t *Tip) Folders(ctx context.Context) ([]string, error) {
	previews, err := t.Previews(ctx)
	return append([]string{""}, previews...), err
}

// Bodies lists the bodies of a preview, or production's for "": flat ones and those under bodies/.
func (t *Tip) Bodies(ctx context.Context, preview string) ([]gittree.File, error) {
	dir := t.Branch.Layout.Dir(preview)
	sharded, err := t.Git.Files(ctx, path.Join(dir, layout.BodiesDir))
	if err != nil {
		return nil, err
	}
	flat, err := t.Git.FilesIn(ctx, dir)
	isNoBody := func(f gittree.File) bool {
		role, _ := t.Branch.Layout.RoleOf(f.Path)
		return role != layout.RoleBody
	}
	return slices.DeleteFunc(slices.Concat(sharded, flat), isNoBody), err
}

// Kept returns the files of a folder that must stay although no entry names them: pins, and the bundles of the entries.
// A hash gives a body's folder and not its name, so it lists those folders, unless another commit has the same there.
func (t *Tip) Kept(ctx context.Context, preview string, s publication.State, unlessIn *Tip) ([]gittree.File, error) {
	kept := map[string]bool{}
	for contentHash := range s.Pins() {
		kept[contentHash] = true
	}
	for _, e := range s.Entries() {
		kept[e.Snapshot.Processor] = true
	}
	home := t.Branch.Layout.Dir(preview)
	dirs := map[string]bool{home: true}
	for contentHash := range kept {
		if _, valid := format.HashDigits(contentHash); valid {
			dirs[path.Join(home, layout.Shard(contentHash))] = true
		}
	}
	var found []gittree.File
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		same, err := t.Git.HasSame(ctx, unlessIn.Git, dir)
		if err != nil {
			return nil, err
		}
		if same {
			continue
		}
		files, err := t.Git.FilesIn(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if contentHash := index.HashOf(f.Path); contentHash != "" && kept[contentHash] {
				found = append(found, f)
			}
		}
	}
	return found, nil
}

// Content returns a stored file as one that can be offered. Learning its size fetches it.
func (b *Branch) Content(ctx context.Context, file gittree.File) (index.File, error) {
	r, size, err := b.Git.Blob(ctx, file.Blob)
	if err != nil {
		return index.File{}, err
	}
	open := func() (io.ReadCloser, error) { return blobSite{b, file}.Open(ctx, "") }
	return index.File{Path: path.Base(file.Path), Size: size, Open: open}, r.Close()
}

// HashesToName reads a body. Its error is for a failure to fetch it; bad content is merely false.
func (b *Branch) HashesToName(ctx context.Context, body gittree.File) (bool, error) {
	err := verify.CheckName(ctx, blobSite{b, body}, body.Path, b.Options.Limits)
	if format.Reason(err) != "" {
		return false, nil
	}
	return err == nil, err
}

// A blobSite has one file, in no commit in particular.
type blobSite struct {
	branch *Branch
	file   gittree.File
}

func (s blobSite) Open(ctx context.Context, _ string) (io.ReadCloser, error) {
	r, _, err := s.branch.Git.Blob(ctx, s.file.Blob)
	return r, err
}

// Measure returns the bodies' sizes. Git tells a blob's size only by sending it,
// so it downloads those whose size is not known, which another tool added.
func (b *Branch) Measure(ctx context.Context, files []gittree.File, known map[string]int64) ([]Body, error) {
	unknown := slices.DeleteFunc(slices.Clone(files), func(f gittree.File) bool { return known[f.Path] > 0 })
	if err := b.Git.Fetch(ctx, unknown); err != nil {
		return nil, err
	}
	bodies := make([]Body, len(files))
	for i, f := range files {
		bodies[i] = Body{f.Path, known[f.Path]}
		if bodies[i].Size == 0 {
			content, err := b.Content(ctx, f)
			if err != nil {
				return nil, err
			}
			bodies[i].Size = content.Size
		}
	}
	return bodies, nil
}

// Inventory returns every body on the branch with its size, production's first.
func (t *Tip) Inventory(ctx context.Context, events Events) ([]Body, error) {
	folders, err := t.Folders(ctx)
	if err != nil {
		return nil, err
	}
	var all []gittree.File
	for _, preview := range folders {
		files, err := t.Bodies(ctx, preview)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return t.Branch.Measure(ctx, all, events.Sizes())
}

// InUse returns the content hashes that must stay: each body that any index
// names, the bundle of each processor that one names, each listed patch, and each pin.
func (t *Tip) InUse(ctx context.Context) (map[string]bool, error) {
	folders, err := t.Folders(ctx)
	if err != nil {
		return nil, err
	}
	l, err := t.Ledger(ctx, "")
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for contentHash := range l.Pins {
		used[contentHash] = true
	}
	for _, preview := range folders {
		in, err := t.Entries(ctx, preview)
		if err != nil {
			return nil, err
		}
		if in.Unreadable != nil {
			return nil, format.Refuse(index.Unreadable,
				"%s is not a valid index, so the bodies that it needs are unknown", t.Branch.Layout.Index(preview)).
				Suggest("Run `%s`.", t.Branch.Command("restore"))
		}
		manifests, err := t.Manifests(ctx, preview)
		if err != nil {
			return nil, err
		}
		for _, e := range in.List {
			for _, patch := range manifests[e.Key].Patches {
				used[index.HashOf(patch.Body)] = true
			}
			// Another tool's entry may give a hash that its body's name does not have.
			file, _ := t.Branch.Layout.Resolve(preview, e.Body())
			for _, contentHash := range []string{index.HashOf(file), index.HashOf(e.Body()), e.ContentHash(), e.Snapshot.Processor} {
				used[contentHash] = true
			}
		}
	}
	return used, nil
}
