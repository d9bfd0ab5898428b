package database

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/efgit/efgit/internal/job/export"
)

// pack writes the database's files as a .tar.gz, which an operator can open with tar.
func (j Job) pack(w io.Writer) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, ending := range endings {
		if err := packFile(archive, j.Path+ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packFile(archive *tar.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: info.Name(), Size: info.Size(), Mode: 0o644, ModTime: info.ModTime()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// unpack writes the database's files, and nothing else that the archive holds.
func (j Job) unpack(r io.Reader) error {
	inflated, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	archive := tar.NewReader(inflated)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// gzip's checksum comes after the archive's end.
			_, err := io.Copy(io.Discard, inflated)
			return err
		}
		if err != nil {
			return err
		}
		ending, isOurs := strings.CutPrefix(path.Clean(header.Name), filepath.Base(j.Path))
		if !isOurs || !slices.Contains(endings, ending) {
			continue
		}
		if _, err := export.CreateFile(j.Path+ending, archive); err != nil {
			return err
		}
	}
}
