package produce

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// FileExists means that the file to write is there already, or has a -journal or -wal file beside it.
const FileExists = "file-exists"

// Rebuilt describes a fresh database.
type Rebuilt struct {
	Path        string          `json:"path"`
	Bytes       int64           `json:"bytes"`
	Generations []Generation    `json:"generations"`
	Streams     []RebuiltStream `json:"streams"`

	// What the old database had beside those.
	DroppedGenerations []Generation `json:"droppedGenerations"`
	DroppedStreams     []string     `json:"droppedStreams"`
}

// A RebuiltStream is the logs of one stream in a fresh database.
type RebuiltStream struct {
	Indexer  string         `json:"indexer"`
	Stream   string         `json:"stream"`
	Coverage index.Coverage `json:"coverage"`
	Events   int64          `json:"events"`             // from a database, retractions count too
	Finality *int64         `json:"finality,omitempty"` // known only from a seed
}

func newRebuilt(path string) *Rebuilt {
	return &Rebuilt{
		Path:               path,
		Generations:        []Generation{},
		Streams:            []RebuiltStream{},
		DroppedGenerations: []Generation{},
		DroppedStreams:     []string{},
	}
}

// newFile returns the path that out names, if a database can be made there.
func newFile(out string) (string, error) {
	path := out
	if strings.HasPrefix(out, "file:") || strings.Contains(out, "://") {
		at, _ := sqlconn.Parse(out) // a malformed URL has no path
		path = at.Path
	}
	if path == "" || path == sqlconn.Memory {
		return "", format.Refuse(format.Usage, "--out needs the path of a file, or a file: URL")
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return "", format.Refuse(format.Usage, "%s is not a folder that the new database can go in", filepath.Dir(path))
	}
	return path, checkUnused(path)
}

// checkUnused refuses a path that is taken. SQLite would apply a journal or a log of an earlier file to the new one.
func checkUnused(path string) error {
	for _, name := range []string{path, path + "-journal", path + "-wal"} {
		if _, err := os.Lstat(name); err == nil {
			return fileExists(name)
		}
	}
	return nil
}

func fileExists(name string) error {
	return format.Refuse(FileExists, "%s exists, and efgit replaces no file", name).
		Suggest("Name another file, or move this one away.").With("path", name)
}

// createDatabase gives a database its name only once it is whole and on the disk, and returns its size.
func createDatabase(path string, fill func(*sqlconn.Writer) error) (size int64, err error) {
	partial := partialPrefix(path) + rand.Text()[:8]
	file, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, unwritten(err)
	}
	defer os.Remove(partial)
	defer file.Close()
	w, err := sqlconn.NewWriter(partial)
	if err != nil {
		return 0, unwritten(err)
	}
	if err := fill(w); err != nil {
		_ = w.Close() // the file is thrown away
		return 0, err
	}
	info, err := file.Stat()
	if err := errors.Join(err, w.Close(), file.Sync(), file.Close()); err != nil {
		return 0, unwritten(err)
	}
	if err := giveName(partial, path); err != nil {
		return 0, err
	}
	removePartials(path)
	return info.Size(), nil
}

func partialPrefix(path string) string { return path + ".partial-" }

// giveName links, which unlike renaming cannot replace a file that has appeared meanwhile.
func giveName(partial, path string) error {
	if err := checkUnused(path); err != nil {
		return err
	}
	err := os.Link(partial, path)
	if errors.Is(err, fs.ErrExist) {
		return fileExists(path)
	}
	if err != nil {
		return os.Rename(partial, path) // some file systems have no links
	}
	return nil
}

// removePartials removes what killed runs left. Any run that is still writing one could only be refused now.
func removePartials(path string) {
	dir, prefix := filepath.Split(partialPrefix(path))
	entries, _ := os.ReadDir(dir + ".") // the new database is in place, whatever happens here
	for _, entry := range entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), prefix); ok && len(suffix) == 8 {
			_ = os.Remove(dir + entry.Name())
		}
	}
}

// unwritten says which database a failure is of, since a rebuild also reads one.
func unwritten(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the new database: %w", err)
}

func execAll(ctx context.Context, w *sqlconn.Writer, statements ...string) error {
	for _, statement := range statements {
		if err := w.Exec(ctx, statement); err != nil {
			return unwritten(err)
		}
	}
	return nil
}

// makeIndexes runs the statements that follow the rows.
func makeIndexes(ctx context.Context, w *sqlconn.Writer, statements []string, progress Progress) error {
	const step = "indexing"
	defer progress.tell(step, 1)
	for i, statement := range statements {
		progress.tell(step, float64(i)/float64(len(statements)))
		if err := execAll(ctx, w, statement); err != nil {
			return err
		}
	}
	return nil
}

func (p Progress) tell(step string, done float64) {
	if p != nil {
		p(step, done)
	}
}
