// Package gitwire reads single objects from a git repository and pushes new ones
// with a compare-and-swap, with no clone. The repository is a local path, or a
// server reached over HTTP(S) or SSH.
//
// It knows nothing of publications. Git itself is optional: it is asked, when
// present, for its configuration and credentials.
package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/gitwire/pack"
)

// Options are the settings of a Repo. Each may be zero.
type Options struct {
	Token    string        // the password for the repository's own host, over HTTP(S)
	Warn     func(string)  // is told of slow paths and of retries
	Secret   func(string)  // is told each credential before it is used, to keep it out of output
	RetryFor time.Duration // how long one operation retries passing faults: 2 minutes
}

// An Update moves a ref, if it still has the value Old. A zero Old creates it.
type Update struct {
	Ref      string
	Old, New plumbing.Hash
}

// A store is a repository on disk or on a server.
type store interface {
	fmt.Stringer
	io.Closer
	ref(ctx context.Context, name string) (plumbing.Hash, error)
	open(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error)
	prefetch(ctx context.Context, ids []plumbing.Hash, s scope) error
	checkWritable(ref string) error
	push(ctx context.Context, u Update, objects []Object) error
}

// A scope says what comes with a commit that is fetched.
type scope struct {
	reach plumbing.ObjectType // commits only, their trees too, or their blobs too; zero when no commit is asked for
	depth int                 // of history; 0 is all
}

// A Repo is an open repository. It is safe for concurrent use.
type Repo struct {
	reads, writes store // they differ if git's configuration names another URL for pushes
}

// Open opens the repository at a URL or a path, or the one that a remote of the
// current directory names. It does not contact a server.
func Open(ctx context.Context, location string, o Options) (*Repo, error) {
	o.RetryFor = cmp.Or(o.RetryFor, 2*time.Minute)
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Secret == nil {
		o.Secret = func(string) {}
	}
	config, err := loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	reads, writes := config.locate(ctx, location)
	env := environment{o, config, location, cmp.Or(httpOrigin(writes), httpOrigin(reads))}
	r := &Repo{}
	if r.reads, err = env.open(reads); err != nil {
		return nil, err
	}
	if r.writes = r.reads; writes != reads {
		if r.writes, err = env.open(writes); err != nil {
			return nil, errors.Join(err, r.reads.Close())
		}
	}
	return r, nil
}

// Close releases files and connections.
func (r *Repo) Close() error {
	if r.writes == r.reads {
		return r.reads.Close()
	}
	return errors.Join(r.reads.Close(), r.writes.Close())
}

// String returns the repository's path or URL, without any secret.
func (r *Repo) String() string { return r.reads.String() }

// Ref returns the value that a ref such as refs/heads/main has now, or zero if there is no such ref.
func (r *Repo) Ref(ctx context.Context, name string) (plumbing.Hash, error) {
	if err := checkRefName(name); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.reads.ref(ctx, name)
}

// Commit reads a commit. The result has no storage, so only its fields may be used.
func (r *Repo) Commit(ctx context.Context, id plumbing.Hash) (*object.Commit, error) {
	return readCommit(ctx, r.reads, id)
}

// Tree reads a tree.
func (r *Repo) Tree(ctx context.Context, id plumbing.Hash) ([]object.TreeEntry, error) {
	if id == emptyTree {
		return nil, nil
	}
	data, err := readObject(ctx, r.reads, id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	entries, ok := parseTree(data)
	if !ok {
		return nil, fmt.Errorf("tree %s of %s is malformed", id, r)
	}
	return entries, nil
}

// Git knows the empty tree without storing it.
var emptyTree = NewTree(nil).ID

// Blob opens a blob and returns its size.
func (r *Repo) Blob(ctx context.Context, id plumbing.Hash) (io.ReadCloser, int64, error) {
	content, err := openObject(ctx, r.reads, id, plumbing.BlobObject)
	return content.ReadCloser, content.Size, err
}

// FetchCommits makes later reads of tip and its ancestors local, to a depth. Depth 0 is all.
func (r *Repo) FetchCommits(ctx context.Context, tip plumbing.Hash, depth int) error {
	return r.reads.prefetch(ctx, []plumbing.Hash{tip}, scope{plumbing.CommitObject, depth})
}

// FetchTrees is FetchCommits, with every tree of those commits.
func (r *Repo) FetchTrees(ctx context.Context, tip plumbing.Hash, depth int) error {
	return r.reads.prefetch(ctx, []plumbing.Hash{tip}, scope{plumbing.TreeObject, depth})
}

// FetchObjects makes later reads of these trees and blobs local, in one request. A tree comes without its entries.
func (r *Repo) FetchObjects(ctx context.Context, ids []plumbing.Hash) error {
	return r.reads.prefetch(ctx, ids, scope{})
}

// CheckWritable refuses a ref that Push would refuse whatever its value, such as
// a branch that is checked out. It does not contact a server.
func (r *Repo) CheckWritable(_ context.Context, ref string) error {
	if err := checkRefName(ref); err != nil {
		return err
	}
	return r.writes.checkWritable(ref)
}

// Push stores the objects and applies the update. The objects are all that New
// reaches and the repository lacks. Nothing checks that New descends from Old.
//
// A nil error means that the update landed, even if the server's reply was lost.
// If the ref had moved the error is ErrLostRace. Passing faults are retried.
func (r *Repo) Push(ctx context.Context, u Update, objects []Object) error {
	if err := r.CheckWritable(ctx, u.Ref); err != nil {
		return err
	}
	if u.New.IsZero() {
		return fmt.Errorf("refusing to delete %s", u.Ref)
	}
	return r.writes.push(ctx, u, distinct(objects))
}

func checkRefName(name string) error {
	if plumbing.ReferenceName(name).Validate() != nil {
		return format.Refuse(
			format.Usage,
			"%q is not a name that git allows for a branch",
			plumbing.ReferenceName(name).Short(),
		)
	}
	return nil
}

func openObject(ctx context.Context, s store, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error) {
	if ctx.Err() != nil {
		return pack.Content{}, context.Cause(ctx)
	}
	content, err := s.open(ctx, id, kind)
	if err == nil && content.Type != kind {
		content.Close()
		err = ErrNotFound
	}
	if err != nil {
		return pack.Content{}, fmt.Errorf("%s %s: %w", kind, format.Short(id.String()), err)
	}
	return content, nil
}

func readObject(ctx context.Context, s store, id plumbing.Hash, kind plumbing.ObjectType) ([]byte, error) {
	content, err := openObject(ctx, s, id, kind)
	if err != nil {
		return nil, err
	}
	data, err := content.Bytes()
	if err != nil {
		return nil, fmt.Errorf("%s %s of %s: %w", kind, id, s, err)
	}
	return data, nil
}

func readCommit(ctx context.Context, s store, id plumbing.Hash) (*object.Commit, error) {
	data, err := readObject(ctx, s, id, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	return parseCommit(id, data)
}
