package gitlayout

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// A pack turns planned commits into the objects of one push.
type pack struct {
	b          *Branch
	tree, head plumbing.Hash // after the commits so far
	objects    []gitwire.Object
	known      map[plumbing.Hash][]object.TreeEntry // every object of the pack, with a tree's entries
	committer  *gitwire.Committer
}

func (p *pack) commit(ctx context.Context, c commit) error {
	tree, err := p.edit(ctx, "", p.tree, c.edits)
	if err != nil {
		return err
	}
	p.tree = tree
	if p.b.options.DryRun {
		return nil
	}
	if p.committer == nil {
		p.committer, err = gitwire.LoadCommitter(ctx)
		if err != nil {
			return err
		}
	}
	indexBlob, err := p.find(ctx, p.b.layout.Index(c.event.Preview))
	if err != nil {
		return err
	}
	c.event.Prefix, c.event.Index = p.b.layout.Home, idText(indexBlob)
	c.event.SourceCommit, c.event.Run = p.b.options.SourceCommit, p.b.options.Run
	var parents []plumbing.Hash
	if !p.head.IsZero() && c.event.Action != ActionCompact {
		parents = append(parents, p.head)
	}
	made, err := p.committer.Commit(ctx, tree, parents, c.event.message(c.subject), p.b.options.Now())
	if err != nil {
		return err
	}
	p.head = p.add(made, nil)
	return nil
}

func (p *pack) add(o gitwire.Object, children []object.TreeEntry) plumbing.Hash {
	if p.known == nil {
		p.known = map[plumbing.Hash][]object.TreeEntry{}
	}
	if _, ok := p.known[o.ID]; !ok {
		p.known[o.ID] = children
		p.objects = append(p.objects, o)
	}
	return o.ID
}

func (p *pack) children(ctx context.Context, tree plumbing.Hash) (map[string]object.TreeEntry, error) {
	list, ok := p.known[tree]
	var err error
	if !ok {
		list, err = p.b.tree(ctx, tree)
	}
	byName := make(map[string]object.TreeEntry, len(list))
	for _, e := range list {
		byName[e.Name] = e
	}
	return byName, err
}

// find returns the blob at a path of the newest tree; zero if there is none.
func (p *pack) find(ctx context.Context, file string) (plumbing.Hash, error) {
	found := object.TreeEntry{Mode: filemode.Dir, Hash: p.tree}
	for name := range strings.SplitSeq(file, "/") {
		if found.Mode != filemode.Dir {
			return plumbing.ZeroHash, nil
		}
		children, err := p.children(ctx, found.Hash)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		found = children[name]
	}
	return found.Hash, nil
}

// edit returns the tree of dir after edits that are all below it; zero if a folder is left empty.
func (p *pack) edit(ctx context.Context, dir string, tree plumbing.Hash, edits []edit) (plumbing.Hash, error) {
	children, err := p.children(ctx, tree)
	if err != nil {
		return tree, err
	}
	deeper := map[string][]edit{}
	for _, e := range edits {
		rest, _ := layout.Under(dir, e.path)
		name, _, nested := strings.Cut(rest, "/")
		old, exists := children[name]
		switch {
		case !layout.IsPlainName(name), exists && nested && old.Mode != filemode.Dir:
			return tree, pathTaken(path.Join(dir, name))
		case nested:
			deeper[name] = append(deeper[name], e)
		case e.content == nil && e.blob.IsZero():
			delete(children, name)
		case exists && !isFile(old):
			return tree, pathTaken(e.path)
		default:
			blob, err := p.blob(e)
			if err != nil {
				return tree, err
			}
			children[name] = object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: blob}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(deeper)) {
		folder, err := p.edit(ctx, path.Join(dir, name), children[name].Hash, deeper[name])
		if err != nil {
			return tree, err
		}
		delete(children, name)
		if !folder.IsZero() {
			children[name] = object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: folder}
		}
	}
	if len(children) == 0 && dir != "" {
		return plumbing.ZeroHash, nil
	}
	list := slices.Collect(maps.Values(children))
	return p.add(gitwire.NewTree(list), list), nil
}

func (p *pack) blob(e edit) (plumbing.Hash, error) {
	if e.content == nil {
		return e.blob, nil
	}
	if e.object != nil {
		return p.add(*e.object, nil), nil
	}
	o, err := gitwire.NewObject(plumbing.BlobObject, e.content.Size, e.content.Open)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return p.add(o, nil), nil
}

// PathTaken is the reason of a refusal to write where the branch has another tool's link, folder or file.
const PathTaken = "path-taken"

func pathTaken(file string) error {
	const problem = "efgit needs the path %s, and cannot write it without replacing something of another kind"
	return format.Refuse(PathTaken, problem, file).
		Suggest("Publish under another --prefix.").
		With("path", file)
}
