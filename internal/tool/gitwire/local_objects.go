package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/utils/ioutil"

	"github.com/efgit/efgit/internal/tool/gitwire/pack"
)

// objectFiles are the loose and packed objects of a local repository. go-git's storage does
// not read them, because it loads every index whole, and misses the packs of git maintenance.
type objectFiles struct {
	dirs []string // its own, then those it borrows from

	mu    sync.Mutex
	packs map[string]*pack.Reader // by path; open files stay readable when gc removes them
	files []*os.File
	cache pack.Cache
}

func newObjectFiles(dir string) *objectFiles {
	dirs := []string{dir}
	for i := 0; i < len(dirs); i++ {
		for line := range strings.Lines(readText(filepath.Join(dirs[i], "info", "alternates"))) {
			path := strings.TrimSpace(line)
			if unquoted, err := strconv.Unquote(path); err == nil {
				path = unquoted
			}
			if other := resolvePath(dirs[i], path); isDir(other) && !slices.Contains(dirs, other) {
				dirs = append(dirs, other)
			}
		}
	}
	return &objectFiles{dirs: dirs, packs: map[string]*pack.Reader{}}
}

func (s *objectFiles) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		file.Close()
	}
	return nil
}

// open looks more than once, because git gc moves objects between loose files and packs while it looks.
func (s *objectFiles) open(_ context.Context, id plumbing.Hash, _ plumbing.ObjectType) (pack.Content, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const looks = 4
	for range looks {
		for _, reader := range s.packs {
			if content, err := reader.Open(id); !errors.Is(err, ErrNotFound) {
				return content, err
			}
		}
		for _, dir := range s.dirs {
			if content, err := openLoose(loosePath(dir, id)); !errors.Is(err, fs.ErrNotExist) {
				return content, err
			}
		}
		if err := s.openNewPacks(); err != nil {
			return pack.Content{}, err
		}
	}
	return pack.Content{}, ErrNotFound
}

func (s *objectFiles) openNewPacks() error {
	for _, dir := range s.dirs {
		entries, _ := os.ReadDir(filepath.Join(dir, "pack")) // there may be none yet
		for _, entry := range entries {
			base, ok := strings.CutSuffix(filepath.Join(dir, "pack", entry.Name()), ".idx")
			if !ok || s.packs[base] != nil {
				continue
			}
			if err := s.openPack(base); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s.pack: %w", base, err)
			}
		}
	}
	return nil
}

func (s *objectFiles) openPack(base string) error {
	indexFile, err := os.Open(base + ".idx")
	if err != nil {
		return err
	}
	packFile, err := os.Open(base + ".pack")
	if err != nil {
		return errors.Join(err, indexFile.Close())
	}
	s.files = append(s.files, indexFile, packFile)
	index, err := pack.ReadIndex(indexFile)
	if err != nil {
		return err
	}
	s.packs[base] = &pack.Reader{File: packFile, Find: index.Find, Cache: &s.cache}
	return nil
}

func loosePath(dir string, id plumbing.Hash) string {
	name := id.String()
	return filepath.Join(dir, name[:2], name[2:])
}

func openLoose(path string) (content pack.Content, err error) {
	file, err := os.Open(path)
	if err != nil {
		return content, err
	}
	reader, err := objfile.NewReader(file)
	if err == nil {
		content.Type, content.Size, err = reader.Header()
	}
	if err != nil || content.Size < 0 {
		file.Close()
		return content, fmt.Errorf("%s is corrupt: %w", path, cmp.Or(err, objfile.ErrNegativeSize))
	}
	content.ReadCloser = ioutil.NewReadCloserWithCloser(reader, file.Close)
	return content, nil
}
