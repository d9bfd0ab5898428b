package gitwire

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/efgit/efgit/internal/gitwire/pack"
)

// store writes and syncs the objects. One that exists is written again, which tells git gc that it is in use.
func (s *objectFiles) store(objects []Object) error {
	var group errgroup.Group
	group.SetLimit(8) // syncs that overlap share a flush of the disk
	for _, o := range objects {
		group.Go(func() error { return s.storeLoose(o) })
	}
	return group.Wait()
}

func (s *objectFiles) storeLoose(o Object) error {
	temp, err := s.writeTemp(func(file io.Writer) error {
		return pack.Deflate(file, func(w io.Writer) error {
			if _, err := fmt.Fprintf(w, "%s %d\x00", o.Type, o.Size); err != nil {
				return err
			}
			return o.read(func(content io.Reader) error {
				_, err := io.Copy(w, content)
				return err
			})
		})
	})
	if err != nil {
		return err
	}
	return s.install(temp, loosePath(s.dirs[0], o.ID))
}

// writeTemp writes a file under a name that git gc removes if a killed process leaves it.
func (s *objectFiles) writeTemp(write func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(s.dirs[0], "tmp_obj_")
	if err != nil {
		return "", err
	}
	if err = errors.Join(file.Chmod(s.mode&0o644), fill(file, write)); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

func (s *objectFiles) install(temp, path string) error {
	err := s.makeDir(filepath.Dir(path))
	if err == nil {
		err = renameSynced(temp, path)
	}
	if err != nil {
		os.Remove(temp)
	}
	return racedGC(err)
}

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
	if errors.Is(err, fs.ErrNotExist) {
		return fail(
			reasonNoRepository,
			"%w",
			err,
		).mayPass().
			suggest("Check that the repository is whole, with: git fsck")
	}
	return err
}

// fill writes, syncs and closes a file.
func fill(file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriter(file)
	err := write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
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
