package gitwire

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// This file keeps a repository's rules where there is no git to keep them.

var (
	// pushHooks are the hooks that a push may run.
	pushHooks = strings.Fields("pre-receive update proc-receive reference-transaction post-receive post-update")

	// plainExtensions change nothing in how objects and refs are written, or have been checked on opening.
	plainExtensions = strings.Fields(`noop noop-v1 objectformat partialclone preciousobjects refstorage
		relativeworktrees worktreeconfig`)

	hookEvent = regexp.MustCompile(`^hook\..+\.event$`)
)

// pushConfig returns the configuration that receive-pack would see.
func (l *local) pushConfig() gitConfig { return append(readMachineConfig(), l.config...) }

// refuseRules refuses to write past a hook or a setting that only git can apply.
func (l *local) refuseRules() error {
	config := l.pushConfig()
	rule := cmp.Or(l.firstHook(config), firstSettingForGit(config))
	if rule == "" {
		return nil
	}
	return fail(reasonNeedsGit, "%s has %s, which only git can apply, and git is not on PATH", l, rule).
		suggest("Install git.")
}

func (l *local) firstHook(config gitConfig) string {
	folder := resolvePath(l.dir, expandHome(cmp.Or(config.get("core.hookspath"), "hooks")))
	for _, hook := range pushHooks {
		info, err := os.Stat(filepath.Join(folder, hook))
		inFolder := err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
		configured := slices.ContainsFunc(config, func(s setting) bool {
			return s.value == hook && hookEvent.MatchString(s.key)
		})
		if inFolder || configured {
			return "a " + hook + " hook"
		}
	}
	return ""
}

func firstSettingForGit(config gitConfig) string {
	for _, key := range []string{"receive.hideRefs", "transfer.hideRefs", "receive.maxInputSize"} {
		if config.get(strings.ToLower(key)) != "" {
			return key
		}
	}
	if isTrue(config.get("receive.updateserverinfo")) {
		return "receive.updateServerInfo"
	}
	for _, s := range config {
		name, isExtension := strings.CutPrefix(s.key, "extensions.")
		if isExtension && !slices.Contains(plainExtensions, name) {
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
