package gitlayout

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// A Tip is the branch at one commit. It fetches what is asked of it, and no more.
type Tip struct {
	Branch *Branch
	Git    gittree.Commit

	keeper      plumbing.Hash // as it was read along with the branch
	keeperHolds bool          // the branch is known to have that commit
	// planned has the blob that drafts on this tip have given each path so far.
	planned map[string]plumbing.Hash
}

// Tip reads the branch as it is now. A branch that does not exist has a tip with no commit and no files.
func (b *Branch) Tip(ctx context.Context) (*Tip, error) {
	// Where they are read in turn, a writer between the two then leaves the keeper behind, which is sound.
	ids, err := b.Git.Refs(ctx, b.Keeper(), b.ref())
	if err != nil {
		return nil, err
	}
	t, err := b.TipAt(ctx, ids[1])
	if err != nil {
		return nil, err
	}
	t.keeper = ids[0]
	return t, nil
}

// TipAt reads the branch as it was at a commit.
func (b *Branch) TipAt(ctx context.Context, id plumbing.Hash) (*Tip, error) {
	files, err := b.Git.At(ctx, id)
	return &Tip{Branch: b, Git: files}, err
}

// TipOf is TipAt for a commit that has been read.
func (b *Branch) TipOf(c *object.Commit) *Tip { return &Tip{Branch: b, Git: b.Git.Of(c)} }

// Under returns the same commit, as the publication under another prefix sees it.
func (t *Tip) Under(home string) *Tip {
	b := *t.Branch
	if home != b.Layout.Home {
		// Which folder is served is unknown there, so the whole branch is taken to be.
		b.Layout = layout.Layout{Home: home}
	}
	return &Tip{Branch: &b, Git: t.Git}
}

// Commit returns the commit's id; "" if the branch does not exist.
func (t *Tip) Commit() string { return gittree.Text(t.Git.ID) }

// prefetch brings files from beside the index of each of some previews, all in one request.
func (t *Tip) prefetch(ctx context.Context, previews []string, names ...string) error {
	var files []string
	for _, preview := range previews {
		for _, name := range names {
			files = append(files, path.Join(t.Branch.Layout.Dir(preview), name))
		}
	}
	return t.Branch.Git.Prefetch(ctx, []gittree.Commit{t.Git}, files)
}

// Index reads a preview's index, or production's for "". If there is none the error is fs.ErrNotExist.
func (t *Tip) Index(ctx context.Context, preview string) (*index.Index, error) {
	r, err := t.open(ctx, t.Branch.Layout.Index(preview))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return index.Read(r, t.Branch.Options.Limits)
}

// Ledger reads a preview's ledger, or production's for "". A missing one is empty.
func (t *Tip) Ledger(ctx context.Context, preview string) (*ledger.Ledger, error) {
	return ledger.Load(ctx, t.Site(preview), t.Branch.Options.Limits)
}

// State reads as much of a preview's state, or of production's for "", as other tools have left readable.
func (t *Tip) State(ctx context.Context, preview string) (publication.State, error) {
	in, err := t.Entries(ctx, preview)
	if err != nil {
		return publication.State{}, err
	}
	l, err := ledger.Salvage(ctx, t.Site(preview), t.Branch.Options.Limits, nil)
	return l.State(ctx, in.List), err
}

// Open reads a file, by its path in the served folder. If there is none the error is fs.ErrNotExist.
func (t *Tip) Open(ctx context.Context, file string) (io.ReadCloser, error) {
	if !fs.ValidPath(file) {
		return nil, t.notThere(file)
	}
	return t.open(ctx, path.Join(t.Branch.Layout.Root, file))
}

// List returns the names in a folder of the served folder, "" being that itself. A folder's name ends in a slash.
func (t *Tip) List(ctx context.Context, dir string) ([]string, error) {
	return t.Git.Names(ctx, path.Join(t.Branch.Layout.Root, dir))
}

func (t *Tip) open(ctx context.Context, file string) (io.ReadCloser, error) {
	blob, err := t.Git.Blob(ctx, file)
	if err != nil {
		return nil, err
	}
	if blob.IsZero() {
		return nil, t.notThere(file)
	}
	r, _, err := t.Branch.Git.Blob(ctx, blob)
	return r, err
}

func (t *Tip) notThere(file string) error {
	if t.Git.ID.IsZero() {
		return fmt.Errorf("%s: %w: there is no branch %s", file, fs.ErrNotExist, t.Branch)
	}
	return fmt.Errorf("%s: %w on %s", file, fs.ErrNotExist, t.Branch)
}

// Site returns the files around a preview's index, or around production's for "".
// No path leads out of the served folder.
func (t *Tip) Site(preview string) index.Site { return site{t, preview} }

type site struct {
	tip     *Tip
	preview string
}

func (s site) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	file, ok := s.tip.Branch.Layout.Resolve(s.preview, path)
	if !ok {
		return nil, s.tip.notThere(path)
	}
	return s.tip.open(ctx, file)
}

func (s site) Has(ctx context.Context, path string) (bool, error) {
	file, ok := s.tip.Branch.Layout.Resolve(s.preview, path)
	if !ok {
		return false, nil
	}
	return s.tip.Git.Has(ctx, file)
}

// Locate prefers a copy that is there: sharded, or flat as etherfold writes it.
func (s site) Locate(ctx context.Context, name string) (string, bool, error) {
	for _, place := range []string{layout.Sharded(name), name} {
		if present, err := s.Has(ctx, place); present || err != nil {
			return place, present, err
		}
	}
	return layout.Sharded(name), false, nil
}
