package gitwire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
)

// ref asks git only about what is no plain file: a reftable, or a symbolic ref.
func (l *local) ref(ctx context.Context, name string) (plumbing.Hash, error) {
	if !l.refsInFiles() {
		return l.askGit(ctx, name)
	}
	value, err := l.readRef(name)
	switch {
	case err != nil:
		return plumbing.ZeroHash, err
	case plumbing.IsHash(value):
		return plumbing.NewHash(value), nil
	case strings.HasPrefix(value, "ref: ") && l.hasGit:
		return l.askGit(ctx, name)
	}
	return plumbing.ZeroHash, fmt.Errorf("%s of %s holds %.60q, which is not a commit's id", name, l, value)
}

func (l *local) askGit(ctx context.Context, name string) (plumbing.Hash, error) {
	ids, err := listRefs(ctx, gitTransport{local: l}, l.env.Options, name)
	return ids[0], err
}

// readRef reads the loose file first: git packs a ref before it removes that file.
func (l *local) readRef(name string) (string, error) {
	path := filepath.Join(l.dir, name)
	text, err := os.ReadFile(path)
	if err == nil {
		return strings.TrimSpace(string(text)), nil
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !isDir(path) {
		return "", err
	}
	packed, err := l.packedRefs()
	if value, ok := packed[name]; ok {
		return value, nil
	}
	return plumbing.ZeroHash.String(), err
}

func (l *local) packedRefs() (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(l.dir, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if value, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && value != "#" {
			refs[name] = value
		}
	}
	return refs, nil
}

// expect fails unless the ref has the update's old value.
func (l *local) expect(ctx context.Context, u Update) error {
	now, err := l.ref(ctx, u.Ref)
	if err == nil && now != u.Old {
		return ErrLostRace
	}
	return err
}

// refuseConflict fails if a ref cannot exist beside the others.
func (l *local) refuseConflict(ref string) error {
	others, err := l.packedRefs()
	if err != nil {
		return err
	}
	_ = fs.WalkDir(os.DirFS(l.dir), "refs", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			others[name] = ""
		}
		return nil // git may be removing a folder
	})
	for other := range others {
		if strings.HasPrefix(other, ref+"/") || strings.HasPrefix(ref, other+"/") {
			return refConflict(l, fmt.Sprintf("%s exists, so %s cannot", other, ref))
		}
	}
	return nil
}
