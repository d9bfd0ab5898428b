package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
)

// A store is a repository on disk or on a server.
type store interface {
	fmt.Stringer
	io.Closer
	key() string // equal for the spellings of one address
	refs(ctx context.Context, names ...string) (map[string]plumbing.Hash, error)
	open(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error)
	push(ctx context.Context, u Update, objects []Object) error
}

func sameStore(a, b store) bool {
	_, isLocal := a.(*local)
	return a.key() == b.key() || isLocal && sameFile(a.key(), b.key())
}

func readRef(ctx context.Context, s store, name string) (plumbing.Hash, error) {
	refs, err := s.refs(ctx, name)
	return refs[name], err
}

// expect fails unless the ref has the update's old value.
func expect(ctx context.Context, s store, u Update) error {
	now, err := readRef(ctx, s, u.Ref)
	if err == nil && now != u.Old {
		return ErrLostRace
	}
	return err
}

// prefetch makes later reads local. Only a server has anything to fetch.
func prefetch(ctx context.Context, s store, f fetch) error {
	if r, ok := s.(*remote); ok {
		return r.fetch(ctx, f)
	}
	return nil
}

// Git knows the empty tree without storing it.
var emptyTree = NewTree(nil).ID

// openObject fetches a commit that is not here with its ancestors, to a depth. Depth 0 is all.
func openObject(
	ctx context.Context, s store, id plumbing.Hash, kind plumbing.ObjectType, depth int,
) (pack.Content, error) {
	if ctx.Err() != nil {
		return pack.Content{}, context.Cause(ctx)
	}
	if id == emptyTree && kind == plumbing.TreeObject {
		return pack.Content{Type: kind, ReadCloser: io.NopCloser(strings.NewReader(""))}, nil
	}
	var content pack.Content
	err := prefetch(ctx, s, fetch{wants: []plumbing.Hash{id}, depth: depth})
	if err == nil || errors.Is(err, ErrNotFound) { // the store may know why it lacks the object
		content, err = s.open(ctx, id, kind)
	}
	if err == nil && content.Type != kind {
		content.Close()
		err = ErrNotFound
	}
	if err != nil {
		return pack.Content{}, fmt.Errorf("%s %.12s: %w", kind, id, err)
	}
	return content, nil
}

func readObject(ctx context.Context, s store, id plumbing.Hash, kind plumbing.ObjectType, depth int) ([]byte, error) {
	content, err := openObject(ctx, s, id, kind, depth)
	if err != nil {
		return nil, err
	}
	data, err := content.Bytes()
	if err != nil {
		return nil, fmt.Errorf("%s %s of %s: %w", kind, id, s, err)
	}
	return data, nil
}

// fewAncestors is the depth of a fetch of one commit, whose reader often goes on to its parents.
const fewAncestors = 6

func readCommit(ctx context.Context, s store, id plumbing.Hash, depth int) (*object.Commit, error) {
	data, err := readObject(ctx, s, id, plumbing.CommitObject, depth)
	if err != nil {
		return nil, err
	}
	return parseCommit(id, data)
}

func readTree(ctx context.Context, s store, id plumbing.Hash) ([]object.TreeEntry, error) {
	data, err := readObject(ctx, s, id, plumbing.TreeObject, 0)
	if err != nil {
		return nil, err
	}
	entries, ok := parseTree(data)
	if !ok {
		return nil, fmt.Errorf("tree %s of %s is malformed", id, s)
	}
	return entries, nil
}

// lineTo returns tip and its first parents, newest first, down to one of the ends. The last is zero if it met none.
func lineTo(ctx context.Context, s store, tip plumbing.Hash, ends ...plumbing.Hash) ([]plumbing.Hash, error) {
	line := []plumbing.Hash{tip}
	for id := tip; !id.IsZero() && !slices.Contains(ends, id); {
		commit, err := readCommit(ctx, s, id, max(fewAncestors, 3*len(line)))
		if err != nil {
			return nil, err
		}
		id = cmp.Or(commit.ParentHashes...)
		line = append(line, id)
	}
	return line, nil
}

// landed reports whether the ref is at the update's commit or a descendant.
// If it has moved elsewhere the error is ErrLostRace.
func landed(ctx context.Context, s store, u Update) (bool, error) {
	id, err := readRef(ctx, s, u.Ref)
	if err != nil || id == u.Old {
		return false, err
	}
	line, err := lineTo(ctx, s, id, u.New, u.Old)
	if err != nil {
		return false, err
	}
	// A ref that was to be deleted has a history that ends in zero too.
	if !slices.Contains(line, u.New) || u.New.IsZero() && !id.IsZero() {
		return false, ErrLostRace
	}
	return true, nil
}
