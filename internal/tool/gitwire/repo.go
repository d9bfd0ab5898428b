// Package gitwire reads single objects from a git repository and pushes new ones
// with a compare-and-swap, with no clone. The repository is at any address that git takes.
//
// It knows nothing of publications. Git itself is optional. When it is installed it is
// asked for its configuration and credentials, and takes the pushes to a local repository.
package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/refusal"
	"github.com/efgit/efgit/internal/tool/retry"
)

// Options are the settings of a Repo. Each may be zero.
type Options struct {
	Token    string        // the password for the repository's own host, over HTTP(S)
	Warn     func(string)  // is told of slow paths and of retries
	Secret   func(string)  // is told each credential before it is used, to keep it out of output
	RetryFor time.Duration // how long one operation retries passing faults: 2 minutes
}

func (o Options) withDefaults() Options {
	o.RetryFor = cmp.Or(o.RetryFor, 2*time.Minute)
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Secret == nil {
		o.Secret = func(string) {}
	}
	return o
}

func (o Options) retry(ctx context.Context, try func() error) error {
	return retry.Policy{For: o.RetryFor, FirstPause: 25 * time.Millisecond, Warn: o.Warn}.Do(ctx, try)
}

// A Repo is an open repository. It is safe for concurrent use.
type Repo struct {
	reads  store   // where git would fetch from
	writes []store // where git would push to, which is usually only reads
	stores []store // all of them, each once

	unwritable   error       // of opening a push URL
	readsPushURL atomic.Bool // see ChooseSource
}

// Open opens the repository at a URL or a path, or the one that a remote of the
// current directory names. It does not contact a server.
func Open(ctx context.Context, location string, o Options) (*Repo, error) {
	config, err := loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	reads, writes, err := config.locate(ctx, location)
	if err != nil {
		return nil, err
	}
	decider := writes[0] // of each race
	if slices.Contains(writes, reads) {
		decider = reads
	}
	env := environment{o.withDefaults(), config, location, cmp.Or(httpOrigin(decider), httpOrigin(reads))}
	source, err := env.open(ctx, reads)
	if err != nil {
		return nil, err
	}
	r := &Repo{reads: source, stores: []store{source}}
	if decider == reads {
		r.writes = []store{source}
	}
	for i, address := range writes {
		if address == reads || slices.Contains(writes[:i], address) {
			continue
		}
		// A push URL such as "no_push" is a way to keep a remote read-only, so only a write fails.
		if s, err := env.open(ctx, address); err != nil {
			r.unwritable = cmp.Or(r.unwritable, fmt.Errorf("a push URL of %s: %w", r, err))
		} else {
			r.stores, r.writes = append(r.stores, s), append(r.writes, s)
		}
	}
	return r, nil
}

// Close releases files and connections.
func (r *Repo) Close() error {
	var errs []error
	for _, s := range r.stores {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}

// source returns the store that reads come from.
func (r *Repo) source() store {
	if r.readsPushURL.Load() {
		return r.writes[0]
	}
	return r.reads
}

// String returns the repository's path or URL, without any secret.
func (r *Repo) String() string { return r.reads.String() }

// SameAs reports whether two Repos share a repository, as far as their addresses show. It contacts no server.
func (r *Repo) SameAs(other *Repo) bool {
	for _, ours := range r.stores {
		if slices.ContainsFunc(other.stores, func(theirs store) bool { return sameStore(ours, theirs) }) {
			return true
		}
	}
	return false
}

// Ref returns the value that a ref such as refs/heads/main has now, or zero if there is no such ref.
func (r *Repo) Ref(ctx context.Context, name string) (plumbing.Hash, error) {
	if err := checkRefName(name); err != nil {
		return plumbing.ZeroHash, err
	}
	return readRef(ctx, r.source(), name)
}

// Refs returns the values of several refs with valid names. A server gives them in one answer.
func (r *Repo) Refs(ctx context.Context, names ...string) (ids []plumbing.Hash, err error) {
	refs, err := r.source().refs(ctx, names...)
	for _, name := range names {
		ids = append(ids, refs[name])
	}
	return ids, err
}

// Commit reads a commit. The result has no storage, so only its fields may be used.
func (r *Repo) Commit(ctx context.Context, id plumbing.Hash) (*object.Commit, error) {
	return r.Ancestor(ctx, id, fewAncestors)
}

// Ancestor reads a commit on a walk. If that takes a fetch, its own ancestors come too, to a depth. Depth 0 is all.
func (r *Repo) Ancestor(ctx context.Context, id plumbing.Hash, depth int) (*object.Commit, error) {
	return readCommit(ctx, r.source(), id, depth)
}

// Tree reads a tree.
func (r *Repo) Tree(ctx context.Context, id plumbing.Hash) ([]object.TreeEntry, error) {
	return readTree(ctx, r.source(), id)
}

// Blob opens a blob and returns its size.
func (r *Repo) Blob(ctx context.Context, id plumbing.Hash) (io.ReadCloser, int64, error) {
	content, err := openObject(ctx, r.source(), id, plumbing.BlobObject, 0)
	return content.ReadCloser, content.Size, err
}

// FetchTrees makes later reads of tip, its ancestors and their trees local, to a depth. Depth 0 is all.
func (r *Repo) FetchTrees(ctx context.Context, tip plumbing.Hash, depth int) error {
	return prefetch(ctx, r.source(), fetch{wants: []plumbing.Hash{tip}, reach: plumbing.TreeObject, depth: depth})
}

// FetchObjects makes later reads of these trees and blobs local, in one request. A tree comes without its entries.
func (r *Repo) FetchObjects(ctx context.Context, ids []plumbing.Hash) error {
	return prefetch(ctx, r.source(), fetch{wants: ids})
}

func checkRefName(name string) error {
	if ref := plumbing.ReferenceName(name); ref.Validate() != nil {
		return refusal.New(refusal.Usage, "%q is not a name that git allows for a branch", ref.Short())
	}
	return nil
}
