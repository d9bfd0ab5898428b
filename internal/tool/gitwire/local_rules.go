package gitwire

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
)

// This file keeps a repository's rules where there is no git to keep them.

var (
	// pushHooks are the hooks that a push may run.
	pushHooks = strings.Fields("pre-receive update proc-receive reference-transaction post-receive post-update")

	// plainExtensions change nothing in how objects and refs are written, or have been checked on opening.
	plainExtensions = strings.Fields(`noop noop-v1 objectformat partialclone preciousobjects refstorage
		relativeworktrees worktreeconfig`)
)

// pushConfig returns the configuration that receive-pack would see.
func (l *local) pushConfig() gitConfig { return append(readMachineConfig(), l.config...) }

// refuseRules refuses to write past a hook or a setting that only git can apply.
func (l *local) refuseRules() error {
	if rule := l.ruleForGit(l.pushConfig()); rule != "" {
		return failure.New(reasonNeedsGit, "%s has %s, which only git can apply, and git is not on PATH", l, rule).
			Suggest("Install git.")
	}
	return nil
}

func (l *local) ruleForGit(config gitConfig) string {
	folder := resolvePath(l.dir, expandHome(cmp.Or(config.get("core.hookspath"), "hooks")))
	for _, hook := range pushHooks {
		info, err := os.Stat(filepath.Join(folder, hook))
		if err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
			return "a " + hook + " hook"
		}
	}
	for _, key := range []string{"receive.hideRefs", "transfer.hideRefs", "receive.maxInputSize"} {
		if config.get(strings.ToLower(key)) != "" {
			return key
		}
	}
	if isTrue(config.get("receive.updateserverinfo")) {
		return "receive.updateServerInfo"
	}
	for _, s := range config {
		if _, name, ok := s.subsection("hook"); ok && name == "event" && slices.Contains(pushHooks, s.value) {
			return "a " + s.value + " hook"
		}
		if name, ok := strings.CutPrefix(s.key, "extensions."); ok && !slices.Contains(plainExtensions, name) {
			return s.key
		}
	}
	return ""
}

// refuseDenied applies receive.denyDeletes and receive.denyNonFastForwards, which git applies only to branches.
func (l *local) refuseDenied(u Update, objects []Object) error {
	config, deletes := l.pushConfig(), u.New.IsZero()
	switch {
	case !strings.HasPrefix(u.Ref, "refs/heads/"):
		return nil
	case deletes && isTrue(config.get("receive.denydeletes")):
		return refused(l, "deletion prohibited", "receive.denyDeletes is set")
	case !deletes && isTrue(config.get("receive.denynonfastforwards")) && u.rewrites(objects):
		return refused(l, "non-fast-forward", "receive.denyNonFastForwards is set")
	}
	return nil
}

// refuseConflict fails if a ref cannot exist beside the others.
func (l *local) refuseConflict(ref string) error {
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
		if strings.HasPrefix(other, ref+"/") || strings.HasPrefix(ref, other+"/") {
			return refConflict(l, fmt.Sprintf("%s exists, so %s cannot", other, ref))
		}
	}
	return nil
}
