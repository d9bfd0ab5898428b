package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"golang.org/x/sync/errgroup"

	"github.com/efgit/efgit/internal/tool/failure"
)

// pushWithoutGit does what receive-pack does in a repository that has no hooks. It does without go-git's
// storage, which syncs nothing, ignores core.sharedRepository, and keeps an object that was cut short.
func (l *local) pushWithoutGit(ctx context.Context, u Update, objects []Object) error {
	if u.Keeper != nil {
		return errNotTogether
	}
	err := cmp.Or(l.refuseCheckedOut(ctx, u.Ref), l.refuseRules(), l.refuseConflict(u.Ref), l.refuseDenied(u, objects))
	if err != nil {
		return err
	}
	return l.env.retry(ctx, func() error {
		if err := l.store(objects); err != nil {
			return racedGC(fmt.Errorf("writing to %s: %w", l, err))
		}
		return racedGC(l.withLockTurn(ctx, u.Ref, func() error { return l.swap(ctx, u) }))
	})
}

// racedGC makes a passing fault of a path that vanished: git gc removes empty folders at any time.
func racedGC(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return failure.New(reasonNoRepository, "%w", err).
		Suggest("Check that the repository is whole, with: git fsck").
		MayPass()
}

// swap moves a ref as git does: it creates REF.lock exclusively, compares, and renames that over the ref.
func (l *local) swap(ctx context.Context, u Update) error {
	if err := l.lock(u); err != nil {
		return err
	}
	if err := expect(ctx, l, u); err != nil {
		return err
	}
	if u.New.IsZero() {
		return l.remove(u.Ref)
	}
	commit, err := l.objectFiles.open(ctx, u.New, plumbing.CommitObject)
	if err != nil { // only "git gc --prune=now" takes away objects that were just written
		return fmt.Errorf("commit %s: %w", u.New, fs.ErrNotExist)
	}
	commit.Close()
	path := filepath.Join(l.dir, u.Ref)
	if u.Old.IsZero() {
		_ = os.Remove(path) // an empty folder that deleted branches left
	}
	return renameSynced(path+".lock", path)
}

// remove takes a ref out of packed-refs before it deletes the ref's own file, as git does.
func (l *local) remove(ref string) error {
	packed, err := l.packedRefs()
	if err != nil {
		return err
	}
	if path := filepath.Join(l.dir, "packed-refs"); packed[ref] != "" {
		err := l.create(path+".lock", func(w io.Writer) error {
			lines, err := os.ReadFile(path)
			if err == nil {
				_, err = io.WriteString(w, strings.Replace(string(lines), packed[ref]+" "+ref+"\n", "", 1))
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := renameSynced(path+".lock", path); err != nil {
			return err
		}
	}
	if err := os.Remove(filepath.Join(l.dir, ref)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// store writes the objects as loose files, and syncs them.
func (s *objectFiles) store(objects []Object) error {
	var group errgroup.Group
	group.SetLimit(8) // syncs that overlap share a flush of the disk
	for _, o := range objects {
		group.Go(func() error { return s.storeLoose(o) })
	}
	return group.Wait()
}

func (s *objectFiles) storeLoose(o Object) error {
	path := loosePath(s.dirs[0], o.ID)
	// An object that exists gets a new time, which tells git gc that it is in use.
	if os.Chtimes(path, time.Now(), time.Now()) == nil {
		return nil
	}
	// Git gc removes a file of such a name that a killed process left.
	temporary := filepath.Join(s.dirs[0], fmt.Sprint("tmp_obj_", rand.Uint64()))
	defer os.Remove(temporary)
	err := s.create(temporary, func(out io.Writer) error {
		w := objfile.NewWriter(out)
		if err := w.WriteHeader(o.Type, o.Size); err != nil {
			return err
		}
		return errors.Join(o.CopyTo(w), w.Close())
	})
	if err != nil {
		return err
	}
	if err := cmp.Or(os.Chmod(temporary, s.mode()&0o644), s.makeDir(filepath.Dir(path))); err != nil {
		return err
	}
	return renameSynced(temporary, path)
}

// mode is that of the objects folder, which core.sharedRepository has set.
// New files and folders take it whatever the umask, so that a shared repository stays shared.
func (s *objectFiles) mode() fs.FileMode {
	if info, err := os.Stat(s.dirs[0]); err == nil {
		return info.Mode()
	}
	return 0o755 // nothing can be written there anyway
}

// create writes and syncs a file that must not exist. After a failure it leaves none.
func (s *objectFiles) create(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Chmod(s.mode()&0o666), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (s *objectFiles) makeDir(dir string) error {
	if isDir(dir) {
		return nil
	}
	if err := s.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, s.mode())
	if err == nil {
		syncDir(filepath.Dir(dir))
		err = os.Chmod(dir, s.mode())
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func renameSynced(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	syncDir(filepath.Dir(to))
	return nil
}

// syncDir makes a folder's names durable, where the system can: Windows cannot sync a folder.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
