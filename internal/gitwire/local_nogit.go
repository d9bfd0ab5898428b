package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// pushHooks are the hooks that a push may run.
var pushHooks = []string{
	"pre-receive",
	"update",
	"proc-receive",
	"reference-transaction",
	"post-receive",
	"post-update",
}

// refuseHooks refuses to write past a hook or a limit that only git can apply.
func (l *local) refuseHooks() error {
	needsGit := func(what string) error {
		return fail(reasonNeedsGit, "%s has %s, which only git can apply, and git is not on PATH", l, what).
			suggest("Install git.")
	}
	hooks := resolvePath(l.dir, expandHome(cmp.Or(l.config.get("core.hookspath"), "hooks")))
	for _, hook := range pushHooks {
		info, err := os.Stat(filepath.Join(hooks, hook))
		if err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			return needsGit("a " + hook + " hook")
		}
	}
	if l.hidesRefs() || l.config.get("receive.maxinputsize") != "" {
		return needsGit("receive.hideRefs or receive.maxInputSize")
	}
	return nil
}

// pushWithoutGit does what receive-pack does in a repository that has no hooks.
func (l *local) pushWithoutGit(ctx context.Context, u Update, objects []Object) error {
	if err := cmp.Or(l.refuseCheckedOut(ctx, u.Ref), l.refuseHooks(), l.refuseConflict(u.Ref)); err != nil {
		return err
	}
	switch {
	case u.New.IsZero() && isTrue(l.config.get("receive.denydeletes")):
		return refused(l, "deletion prohibited", "receive.denyDeletes is set")
	case !u.New.IsZero() && u.rewrites(objects) && isTrue(l.config.get("receive.denynonfastforwards")):
		return refused(l, "non-fast-forward", "receive.denyNonFastForwards is set")
	}
	stored := false
	return l.env.retry(ctx, func() error {
		// Only "git gc --prune=now" takes away objects that were just written.
		if !stored || !l.holds(objects) {
			if err := l.store(objects); err != nil {
				return fmt.Errorf("writing to %s: %w", l, err)
			}
			stored = true
		}
		return l.withLockTurn(ctx, u.Ref, func() error { return l.swap(ctx, u) })
	})
}

// swap moves a ref as git does: it creates REF.lock exclusively, compares, and renames that over the ref.
func (l *local) swap(ctx context.Context, u Update) error {
	if err := l.lock(u); err != nil {
		return err
	}
	if err := l.expect(ctx, u); err != nil {
		return err
	}
	path := filepath.Join(l.dir, u.Ref)
	if u.New.IsZero() {
		packed, err := l.packedRefs()
		if _, isPacked := packed[u.Ref]; isPacked {
			err = errors.New("only git can delete a branch that it has packed")
		}
		if err != nil {
			return err
		}
		return os.Remove(path)
	}
	if !l.holds([]Object{{ID: u.New}}) {
		return racedGC(fmt.Errorf("commit %s: %w", u.New, fs.ErrNotExist))
	}
	if u.Old.IsZero() {
		_ = os.Remove(path) // an empty folder that deleted branches left
	}
	return renameSynced(path+".lock", path)
}
