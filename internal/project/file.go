// Package project reads efgit.toml, which holds the flags that do not change from run to run.
package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the name of the project file.
const FileName = "efgit.toml"

const maxSize = 1 << 20

// A File is a project file. The zero File has no keys.
type File struct {
	// Path leads to the file from the current folder.
	Path string
	// Values has each key's values, spelled as on a command line. A blank value is left out.
	Values map[string][]string
}

// Find reads the project file of the current folder, or of the nearest folder above it that has one.
// It does not look above the top of a clone. With no such file it returns the zero File.
func Find() (File, error) {
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		path := filepath.Join(dir, FileName)
		if _, err := os.Lstat(path); err == nil {
			return Read(path)
		}
		if isTop(dir) {
			return File{}, nil
		}
	}
}

// isTop reports whether a folder is the top of a clone or of the file system, or the last that can be entered.
func isTop(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	self, _ := os.Stat(dir) // SameFile is false of nil
	parent, err := os.Stat(filepath.Join(dir, ".."))
	return err != nil || os.SameFile(self, parent)
}

// Read reads the project file at a path.
func Read(path string) (File, error) {
	text, err := ReadText(path)
	if err != nil {
		return File{}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	var document map[string]any
	_, err = toml.Decode(text, &document)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		const problem = `%s, line %d: %s; a line looks like skip-idle = "12h"`
		return File{}, fmt.Errorf(problem, path, syntax.Position.Line, syntax.Message)
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	f := File{Path: path, Values: map[string][]string{}}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		f.Values[key], err = spell(document[key])
		if err != nil {
			return File{}, fmt.Errorf("%s: %s %w", path, key, err)
		}
	}
	return f, nil
}

// ReadText reads a file of settings, however it was saved.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Windows' editors write a byte order mark, and its shell writes UTF-16.
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxSize+1))
	if len(text) > maxSize {
		return "", errors.New("it is larger than 1 MiB")
	}
	return string(text), err
}

// spell returns a TOML value, or each one of a list, as a command line would have it.
func spell(value any) ([]string, error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var texts []string
	for _, item := range items {
		switch item.(type) {
		case string, bool, int64:
			if text := strings.TrimSpace(fmt.Sprint(item)); text != "" {
				texts = append(texts, text)
			}
		case map[string]any, []map[string]any:
			return nil, errors.New(
				"is a table; the file has only keys with plain values, and JSON goes in 'single quotes'",
			)
		default:
			return nil, errors.New("must be text in quotes, a whole number, true or false, or a list of those")
		}
	}
	return texts, nil
}
