package produce

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
	"github.com/efgit/efgit/internal/publication"
)

// Directory is [Output.Publish] with the default limits.
func Directory(
	ctx context.Context,
	dir string,
	offer index.Offer,
	rules index.Rules,
	dryRun bool,
) (*index.Result, error) {
	return Output{Dir: dir, DryRun: dryRun}.Publish(ctx, offer, rules)
}

// An Output is a flat directory, such as `etherfold publish` writes. It has no ledger.
type Output struct {
	Dir    string
	Limits format.Limits // for the index that is there
	DryRun bool
}

// Publish merges an offer into the directory. Each file is synced and renamed into
// place, the index last, under a lock, so writers may run at once and die at any
// moment. A refusal, or a dry run, does not even create the directory.
func (o Output) Publish(ctx context.Context, offer index.Offer, rules index.Rules) (*index.Result, error) {
	if rules.Now.IsZero() {
		rules.Now = time.Now()
	}
	// The first merge gives the refusals and makes the bodies, which is slow, without the lock.
	d := directory(o.Dir)
	_, result, err := d.merge(ctx, offer, rules, o.Limits)
	if err != nil || o.DryRun || result.Outcome != index.Published && !result.IndexChanged {
		return result, err
	}
	if err := os.MkdirAll(o.Dir, 0o777); err != nil {
		return nil, err
	}
	lock, err := d.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	ix, result, err := d.merge(ctx, offer, rules, o.Limits)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(result.Bodies, result.Page)
	if result.IndexChanged {
		files = append(files, index.FileOf(index.FileName, ix.Bytes()))
	}
	for _, file := range files {
		if err := d.write(ctx, file); err != nil {
			return nil, fmt.Errorf("cannot write %s to %s: %w", file.Path, d, err)
		}
	}
	return result, nil
}

// A directory is an [index.Site].
type directory string

func (d directory) merge(
	ctx context.Context, offer index.Offer, rules index.Rules, limits format.Limits,
) (*index.Index, *index.Result, error) {
	ix := index.New()
	file, err := d.Open(ctx, index.FileName)
	if err == nil {
		defer file.Close()
		ix, err = index.Read(file, limits)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	before := ledger.New().State(ctx, ix.Entries())
	m := merge.Merge{Offer: offer, Rules: rules, Site: d, Act: publication.Act{Now: rules.Now}, Limits: limits}
	after, result, err := m.Into(ctx, before)
	if err != nil {
		return nil, nil, err
	}
	result.IndexChanged = ix.Replace(after.Entries())
	// With no ledger to keep them in, the withdrawals of a correction are lost.
	result.Correction = nil
	return ix, result, nil
}

// file returns where a path from an index leads. Nothing outside the directory exists.
func (d directory) file(path string) (string, error) {
	if resolved, inside := index.Resolve(".", path); inside && filepath.IsLocal(resolved) {
		return filepath.Join(string(d), resolved), nil
	}
	return "", &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
}

func (d directory) Open(_ context.Context, path string) (io.ReadCloser, error) {
	name, err := d.file(path)
	if err != nil {
		return nil, err
	}
	return os.Open(name)
}

func (d directory) Has(_ context.Context, path string) (bool, error) {
	name, err := d.file(path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Mode().IsRegular(), err
}

// Locate gives every body etherfold's name, even one with a steady floor.
func (d directory) Locate(ctx context.Context, name string) (string, bool, error) {
	if kind, contentHash, ok := index.ParseName(name); ok {
		name = kind.Name(contentHash)
	}
	present, err := d.Has(ctx, name)
	return name, present, err
}

// lockWait is far longer than a writer needs, as it only copies files while it has the lock.
const lockWait = 5 * time.Minute

// lock locks the directory itself, so there is no file to leave behind, and the system unlocks it if the process dies.
func (d directory) lock(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(string(d), flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // which locks only files
		absolute, err := filepath.Abs(string(d))
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("efgit-%.16x.lock", sha256.Sum256([]byte(strings.ToLower(absolute))))
		lock = flock.New(filepath.Join(os.TempDir(), name))
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", d, err)
	}
	return lock, nil
}

// tempName is fixed, which the lock allows, so that the next writer clears what a killed one left.
const tempName = ".efgit.tmp"

// write puts a file in place, and returns once it would survive a power cut.
func (d directory) write(ctx context.Context, file index.File) error {
	name, err := d.file(file.Path)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	tempPath := filepath.Join(string(d), tempName)
	_ = os.Remove(tempPath) // if it stays, creating it fails
	temp, err := os.OpenFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(tempPath)
	_, err = io.Copy(temp, content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := atomic.ReplaceFile(tempPath, name); err != nil {
		return err
	}
	for _, path := range slices.Compact([]string{filepath.Dir(name), filepath.Clean(string(d))}) {
		// Windows and some file systems cannot sync a directory, and order renames by themselves.
		if folder, err := os.Open(path); err == nil {
			_, _ = folder.Sync(), folder.Close()
		}
	}
	return nil
}
