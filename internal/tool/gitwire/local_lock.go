package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/efgit/efgit/internal/tool/failure"
)

// takeTurn waits, for at most RetryFor, for a lock that only efgits use. The kernel releases it if its holder dies.
func (l *local) takeTurn(ctx context.Context, name string) (end func(), err error) {
	path := filepath.Join(l.dir, "efgit", name)
	if err := l.makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	turn := flock.New(path, flock.SetPermissions(0o666))
	free, err := turn.TryLock()
	_ = os.Chmod(path, l.mode()&0o666) // it fails on another user's file, which has that mode already
	if free || err != nil {
		return func() { turn.Close() }, err
	}
	ctx, cancel := context.WithTimeout(ctx, l.env.RetryFor)
	defer cancel()
	// Hundreds of writers may be waiting, so they sleep in the kernel and do not poll.
	locked := make(chan error, 1)
	go func() { locked <- turn.Lock() }()
	select {
	case err := <-locked:
		return func() { turn.Close() }, err
	case <-ctx.Done():
		go func() {
			<-locked
			turn.Close()
		}()
		return nil, failure.New(reasonLocked, "waiting for %s: %w", path, context.Cause(ctx)).
			Suggest("Look for another efgit that has stopped while writing there.")
	}
}

// withLockTurn runs use, which may lock the ref, and leaves no lock of an efgit's behind.
//
// Git's REF.lock outlives a killed process and does not say whose it is. So efgits
// take turns, and make REF.lock as a second name of a claim file. A REF.lock that is
// the same file as the claim, seen on our turn, is a dead efgit's. Any other is git's.
func (l *local) withLockTurn(ctx context.Context, ref string, use func() error) error {
	end, err := l.takeTurn(ctx, "turn")
	if err != nil {
		return err
	}
	defer end()
	l.unlock(ref)
	defer l.unlock(ref)
	return use()
}

func (l *local) claimPath(ref string) string {
	return filepath.Join(l.dir, "efgit", url.PathEscape(ref))
}

func (l *local) lockPath(ref string) string { return filepath.Join(l.dir, ref+".lock") }

// lock creates REF.lock, with the ref's new value in it.
func (l *local) lock(u Update) error {
	claim, lock := l.claimPath(u.Ref), l.lockPath(u.Ref)
	err := l.create(claim, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, u.New)
		return err
	})
	if err := cmp.Or(err, l.makeDir(filepath.Dir(lock))); err != nil {
		return err
	}
	err = os.Link(claim, lock)
	if errors.Is(err, fs.ErrExist) {
		return failure.New(reasonLocked, "git holds %s", lock).
			Suggest("If no git is running there, one was killed: remove that file.").
			MayPass()
	}
	return err
}

// unlock removes a claim, and the lock if it is that claim's.
func (l *local) unlock(ref string) {
	claim, lock := l.claimPath(ref), l.lockPath(ref)
	if sameFile(claim, lock) && os.Remove(lock) != nil {
		return // the claim is the only proof of whose the lock is
	}
	_ = os.Remove(claim) // if it stays, the next claim fails and says why
}
