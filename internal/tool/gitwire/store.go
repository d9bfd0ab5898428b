package gitwire

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
)

// A store is a repository on disk or on a server.
type store interface {
	fmt.Stringer
	io.Closer
	key() string // equal for the spellings of one address
	ref(ctx context.Context, name string) (plumbing.Hash, error)
	open(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error)
	prefetch(ctx context.Context, ids []plumbing.Hash, s scope) error
	checkWritable(ctx context.Context, ref string) error
	push(ctx context.Context, u Update, objects []Object) error
}

// A scope says what comes with a commit that is fetched.
type scope struct {
	reach plumbing.ObjectType // commits only, their trees too, or their blobs too; zero if no commit is asked for
	depth int                 // of history; 0 is all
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
		return pack.Content{}, fmt.Errorf("%s %.12s: %w", kind, id, err)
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

func readTree(ctx context.Context, s store, id plumbing.Hash) ([]object.TreeEntry, error) {
	if id == emptyTree {
		return nil, nil
	}
	data, err := readObject(ctx, s, id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	entries, ok := parseTree(data)
	if !ok {
		return nil, fmt.Errorf("tree %s of %s is malformed", id, s)
	}
	return entries, nil
}

// firstParents returns tip and its first parents, newest first. A zero tip has none.
func firstParents(ctx context.Context, s store, tip plumbing.Hash) ([]plumbing.Hash, error) {
	if err := s.prefetch(ctx, []plumbing.Hash{tip}, scope{reach: plumbing.CommitObject}); err != nil {
		return nil, err
	}
	var line []plumbing.Hash
	for id := tip; !id.IsZero(); {
		commit, err := readCommit(ctx, s, id)
		if err != nil {
			return nil, err
		}
		line = append(line, id)
		id = cmp.Or(commit.ParentHashes...)
	}
	return line, nil
}

// landed reports whether the ref is at the update's commit or a descendant.
// If it has moved elsewhere the error is ErrLostRace.
func landed(ctx context.Context, s store, u Update) (bool, error) {
	id, err := s.ref(ctx, u.Ref)
	if err != nil || id == u.Old {
		return false, err
	}
	// Only a forced push puts this many commits between two tries.
	const farthest = 1000
	for range farthest {
		if id == u.New {
			return true, nil
		}
		if id == u.Old || id.IsZero() {
			break
		}
		commit, err := readCommit(ctx, s, id)
		if err != nil {
			return false, err
		}
		id = cmp.Or(commit.ParentHashes...)
	}
	return false, ErrLostRace
}
