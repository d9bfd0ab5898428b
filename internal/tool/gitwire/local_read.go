package gitwire

import (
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
	dirs []string    // its own, then those it borrows from
	mode fs.FileMode // of its own, which core.sharedRepository has set

	mu    sync.Mutex
	packs map[string]*pack.Reader // by path; open files stay readable when gc removes them
	files []*os.File
	cache pack.Cache
}

func openObjectFiles(dir string) (*objectFiles, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	dirs := []string{dir}
	for i := 0; i < len(dirs); i++ {
		for _, other := range alternatesOf(dirs[i]) {
			if isDir(other) && !slices.Contains(dirs, other) {
				dirs = append(dirs, other)
			}
		}
	}
	return &objectFiles{dirs: dirs, mode: info.Mode(), packs: map[string]*pack.Reader{}}, nil
}

// alternatesOf returns the folders that a folder of objects borrows from.
func alternatesOf(dir string) (others []string) {
	for line := range strings.Lines(readText(filepath.Join(dir, "info", "alternates"))) {
		path := strings.TrimSpace(line)
		if unquoted, err := strconv.Unquote(path); err == nil {
			path = unquoted
		}
		others = append(others, resolvePath(dir, path))
	}
	return others
}

func (s *objectFiles) prefetch(context.Context, []plumbing.Hash, scope) error { return nil }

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
	const looks = 4
	for range looks {
		if reader, offset := s.findPacked(id); reader != nil {
			return reader.Open(offset)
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

func (s *objectFiles) holds(objects []Object) bool {
	return !slices.ContainsFunc(objects, func(o Object) bool {
		content, err := s.open(context.Background(), o.ID, o.Type)
		return err != nil || content.Close() != nil
	})
}

func (s *objectFiles) findPacked(id plumbing.Hash) (*pack.Reader, int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reader := range s.packs {
		if offset, ok := reader.Find(id); ok {
			return reader, offset
		}
	}
	return nil, 0
}

func (s *objectFiles) openNewPacks() error {
	s.mu.Lock()
	defer s.mu.Unlock()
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

func openLoose(path string) (pack.Content, error) {
	file, err := os.Open(path)
	if err != nil {
		return pack.Content{}, err
	}
	content, err := readLoose(file)
	if err != nil {
		file.Close()
		return pack.Content{}, fmt.Errorf("%s is corrupt: %w", path, err)
	}
	return content, nil
}

func readLoose(file *os.File) (pack.Content, error) {
	reader, err := objfile.NewReader(file)
	if err != nil {
		return pack.Content{}, err
	}
	kind, size, err := reader.Header()
	if err == nil && size < 0 {
		err = objfile.ErrNegativeSize
	}
	return pack.Content{Type: kind, Size: size, ReadCloser: ioutil.NewReadCloserWithCloser(reader, file.Close)}, err
}
