package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// pushWithoutGit does what receive-pack does in a repository that has no hooks.
func (l *local) pushWithoutGit(ctx context.Context, u Update, objects []Object) error {
	if u.Keeper != nil {
		return errNotTogether
	}
	err := cmp.Or(l.refuseCheckedOut(ctx, u.Ref), l.refuseRules(), l.refuseConflict(u.Ref), l.refuseDenied(u, objects))
	if err != nil {
		return err
	}
	stored := false
	return l.env.retry(ctx, func() error {
		// Only "git gc --prune=now" takes away objects that were just written.
		if !stored || !l.holds(objects) {
			if err := l.store(objects); err != nil {
				return fmt.Errorf("writing to %s: %w", l, err)
			}
			stored = true
		}
		return l.withLockTurn(ctx, u.Ref, func() error { return l.swap(ctx, u) })
	})
}

// swap moves a ref as git does: it creates REF.lock exclusively, compares, and renames that over the ref.
func (l *local) swap(ctx context.Context, u Update) error {
	if err := l.lock(u); err != nil {
		return err
	}
	if err := l.expect(ctx, u); err != nil {
		return err
	}
	path := filepath.Join(l.dir, u.Ref)
	if u.New.IsZero() {
		if err := l.unpack(u.Ref); err != nil {
			return err
		}
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if !l.holds([]Object{{ID: u.New}}) {
		return racedGC(fmt.Errorf("commit %s: %w", u.New, fs.ErrNotExist))
	}
	if u.Old.IsZero() {
		_ = os.Remove(path) // an empty folder that deleted branches left
	}
	return renameSynced(path+".lock", path)
}

// unpack takes a ref out of packed-refs, as git does before it deletes the ref's own file.
func (l *local) unpack(ref string) error {
	packed, err := l.packedRefs()
	if err != nil || packed[ref] == "" {
		return err
	}
	path := filepath.Join(l.dir, "packed-refs")
	lock, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, l.fileMode())
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err == nil {
		_, err = lock.WriteString(strings.Replace(string(text), packed[ref]+" "+ref+"\n", "", 1))
	}
	if err := errors.Join(err, lock.Chmod(l.fileMode()), lock.Sync(), lock.Close()); err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return renameSynced(lock.Name(), path)
}
