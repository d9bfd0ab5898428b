package gitwire

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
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

func (s *objectFiles) storeLoose(o Object) error {
	// An object that exists gets a new time, which tells git gc that it is in use.
	if os.Chtimes(loosePath(s.dirs[0], o.ID), time.Now(), time.Now()) == nil {
		return nil
	}
	disk := &syncedDisk{Filesystem: osfs.New(filepath.Dir(s.dirs[0])), objects: s}
	w, writeHeader, err := filesystem.NewObjectStorage(dotgit.New(disk), nil).LazyWriter()
	if err != nil {
		return err
	}
	disk.writeErr = o.read(func(content io.Reader) error {
		if err := writeHeader(o.Type, o.Size); err != nil {
			return err
		}
		_, err := io.Copy(w, content)
		return err
	})
	if err := w.Close(); err != nil {
		return err
	}
	return disk.writeErr
}

// A syncedDisk takes the last step of writing one object for go-git, which
// syncs nothing, ignores core.sharedRepository, and keeps an object that was cut short.
type syncedDisk struct {
	billy.Filesystem
	objects  *objectFiles
	writeErr error
}

func (d *syncedDisk) Rename(from, to string) error {
	from, to = filepath.Join(d.Root(), from), filepath.Join(d.Root(), to)
	defer os.Remove(from)
	if d.writeErr != nil {
		return d.writeErr
	}
	return d.objects.place(from, to)
}

// place gives a finished object its mode and its name, and syncs both.
func (s *objectFiles) place(from, to string) error {
	file, err := os.OpenFile(from, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Chmod(s.fileMode()&0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := s.makeDir(filepath.Dir(to)); err != nil {
		return err
	}
	return renameSynced(from, to)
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
