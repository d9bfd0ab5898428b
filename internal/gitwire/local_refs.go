package gitwire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"
)

// ref reads the loose file first: git packs a ref before it removes that file.
func (l *local) ref(_ context.Context, name string) (plumbing.Hash, error) {
	path := filepath.Join(l.dir, name)
	text, err := os.ReadFile(path)
	value := strings.TrimSpace(string(text))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err != nil && isDir(path) {
		var packed map[string]string
		if packed, err = l.packedRefs(); packed[name] == "" {
			return plumbing.ZeroHash, err
		}
		value = packed[name]
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	if !plumbing.IsHash(value) {
		return plumbing.ZeroHash, fmt.Errorf("%s of %s holds %.60q, which is not a commit's id", name, l, value)
	}
	return plumbing.NewHash(value), nil
}

func (l *local) packedRefs() (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(l.dir, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if value, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && value != "#" {
			refs[name] = value
		}
	}
	return refs, nil
}

// expect fails unless the ref has the update's old value, and can exist beside the other refs.
func (l *local) expect(u Update) error {
	now, err := l.ref(context.Background(), u.Ref)
	switch {
	case err != nil:
		return err
	case now != u.Old:
		return ErrLostRace
	case !now.IsZero():
		return nil
	}
	others, err := l.packedRefs()
	if err != nil {
		return err
	}
	_ = fs.WalkDir(os.DirFS(l.dir), "refs", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			others[name] = ""
		}
		return nil // git may be removing a folder
	})
	for other := range others {
		if strings.HasPrefix(other, u.Ref+"/") || strings.HasPrefix(u.Ref, other+"/") {
			return refConflict(l, fmt.Sprintf("%s exists, so %s cannot", other, u.Ref))
		}
	}
	return nil
}

func refConflict(where fmt.Stringer, words string) *failure {
	return fail(
		reasonRefConflict,
		"%s: %s",
		where,
		words,
	).suggest("Git keeps branches like files and folders. Choose another name.")
}

// swap moves a ref as git does: it creates REF.lock exclusively, compares, and renames that over the ref.
//
// Git's lock outlives a killed process and does not say whose it is. So efgits
// take turns under a lock that the kernel releases, and make REF.lock as a second
// name of a claim file. A REF.lock that is the same file as the claim, seen on
// our turn, is a dead efgit's. Any other is git's, and is left alone.
func (l *local) swap(ctx context.Context, u Update) error {
	ours := filepath.Join(l.dir, "efgit")
	if err := l.makeDir(ours); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(ours, "turn"), flock.SetPermissions(0o666))
	ctx, cancel := context.WithTimeout(ctx, l.options.RetryFor)
	defer cancel()
	if _, err := turn.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fail(
			reasonLocked,
			"waiting for %s: %w",
			turn.Path(),
			err,
		).suggest("Look for another efgit that has stopped while writing there.")
	}
	defer turn.Close()

	ref, claim := filepath.Join(l.dir, u.Ref), filepath.Join(ours, url.PathEscape(u.Ref))
	release(claim, ref+".lock")
	defer release(claim, ref+".lock")
	if err := l.lock(claim, ref+".lock", u.New); err != nil {
		return err
	}
	if err := l.expect(u); err != nil {
		return err
	}
	if !l.holds([]Object{{ID: u.New}}) {
		return racedGC(fmt.Errorf("commit %s: %w", u.New, fs.ErrNotExist))
	}
	if u.Old.IsZero() {
		_ = os.Remove(ref) // an empty folder that deleted branches left
	}
	return renameSynced(ref+".lock", ref)
}

func (l *local) lock(claim, lock string, value plumbing.Hash) error {
	file, err := os.OpenFile(claim, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := fill(file, func(w io.Writer) error { _, err := fmt.Fprintln(w, value); return err }); err != nil {
		return err
	}
	if err := l.makeDir(filepath.Dir(lock)); err != nil {
		return err
	}
	err = os.Link(claim, lock)
	if errors.Is(err, fs.ErrExist) {
		return fail(
			reasonLocked,
			"git holds %s",
			lock,
		).mayPass().
			suggest("If no git is running there, one was killed: remove that file.")
	}
	return racedGC(err)
}

// release removes a claim, and the lock if it is that claim's.
func release(claim, lock string) {
	claimed, err1 := os.Stat(claim)
	locked, err2 := os.Stat(lock)
	if err1 == nil && err2 == nil && os.SameFile(claimed, locked) && os.Remove(lock) != nil {
		return // the claim is the only proof of whose the lock is
	}
	_ = os.Remove(claim) // if it stays, the next claim fails and says why
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
