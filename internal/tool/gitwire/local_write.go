package gitwire

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"golang.org/x/sync/errgroup"
)

// store writes the objects as loose files, and syncs them.
func (s *objectFiles) store(objects []Object) error {
	var group errgroup.Group
	group.SetLimit(8) // syncs that overlap share a flush of the disk
	for _, o := range objects {
		group.Go(func() error { return racedGC(s.storeLoose(o)) })
	}
	return group.Wait()
}

// storeLoose does without go-git's storage, which syncs nothing, ignores
// core.sharedRepository, and keeps an object that was cut short.
func (s *objectFiles) storeLoose(o Object) error {
	path := loosePath(s.dirs[0], o.ID)
	// An object that exists gets a new time, which tells git gc that it is in use.
	if os.Chtimes(path, time.Now(), time.Now()) == nil {
		return nil
	}
	file, err := os.CreateTemp(s.dirs[0], "tmp_obj_") // git gc removes such a file that a killed process left
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	err = writeLoose(file, o)
	if err := errors.Join(err, file.Chmod(s.fileMode()&0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := s.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return renameSynced(file.Name(), path)
}

func writeLoose(out io.Writer, o Object) error {
	w := objfile.NewWriter(out)
	if err := w.WriteHeader(o.Type, o.Size); err != nil {
		return err
	}
	err := o.read(func(content io.Reader) error {
		_, err := io.Copy(w, content)
		return err
	})
	return errors.Join(err, w.Close())
}

// fileMode lets those who share the repository use a new file, whatever the umask.
func (s *objectFiles) fileMode() fs.FileMode { return s.mode & 0o666 }

// makeDir gives a new folder the mode of the objects folder, so that a shared repository stays shared.
func (s *objectFiles) makeDir(dir string) error {
	if isDir(dir) {
		return nil
	}
	if err := s.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, s.mode)
	if err == nil {
		syncDir(filepath.Dir(dir))
		err = os.Chmod(dir, s.mode)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return racedGC(err)
}

// racedGC makes a passing fault of a path that vanished: git gc removes empty folders at any time.
func racedGC(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fail(reasonNoRepository, "%w", err).suggest("Check that the repository is whole, with: git fsck").mayPass()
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
