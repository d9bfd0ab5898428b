package setup

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/forge"
)

// A clone is the project's work tree. Outside one, and without git, it is the working directory and knows nothing.
type clone struct {
	root string
}

func findClone(ctx context.Context) clone {
	return clone{cmp.Or(askGit(ctx, "rev-parse", "--show-toplevel"), ".")}
}

// askGit returns "" if git has no answer.
func askGit(ctx context.Context, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	git := exec.CommandContext(ctx, "git", args...)
	git.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	git.WaitDelay = time.Second // for a transport that outlives git
	out, _ := git.Output()
	return strings.TrimSpace(string(out))
}

func (c clone) has(name string) bool {
	_, err := os.Stat(filepath.Join(c.root, name))
	return err == nil
}

// repository returns the repository on a forge that a URL or a remote's name stands for.
func (clone) repository(ctx context.Context, remoteOrURL string) (forge.Repository, error) {
	if repo, err := forge.ParseRepository(remoteOrURL); err == nil || strings.Contains(remoteOrURL, ":") {
		return repo, err
	}
	return forge.ParseRepository(askGit(ctx, "config", "--get", "remote."+remoteOrURL+".url"))
}

var remoteHead = regexp.MustCompile(`(?m)^ref: refs/heads/(\S+)\s+HEAD$`)

// defaultBranch returns origin's default branch, or "". A project that was pushed, and not cloned, has to ask origin.
func (clone) defaultBranch(ctx context.Context) string {
	if head := askGit(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"); head != "" {
		return strings.TrimPrefix(head, "refs/remotes/origin/")
	}
	if head := remoteHead.FindStringSubmatch(askGit(ctx, "ls-remote", "--symref", "origin", "HEAD")); head != nil {
		return head[1]
	}
	return ""
}

// likelyBranch guesses the default branch. The current one comes last, since it is often a feature's.
func (clone) likelyBranch(ctx context.Context) string {
	for _, name := range []string{"main", "master"} {
		if askGit(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+name) != "" {
			return name
		}
	}
	return cmp.Or(askGit(ctx, "branch", "--show-current"), "main")
}

// A packageManager is the commands that build a project, and that run a program of one of its packages.
type packageManager struct {
	build, exec string
}

// Corepack runs the version of pnpm or Yarn that package.json names. Node.js no longer comes with it.
const corepack = "npm install --global corepack\n"

// packageManager goes by the lock file.
func (c clone) packageManager() packageManager {
	switch {
	case c.has("pnpm-lock.yaml"):
		return packageManager{corepack + "pnpm install --frozen-lockfile && pnpm run build", "pnpm exec"}
	case c.has("yarn.lock") && c.has(".yarnrc.yml"):
		return packageManager{corepack + "yarn install --immutable && yarn run build", "yarn run"}
	case c.has("yarn.lock"):
		return packageManager{corepack + "yarn install --frozen-lockfile && yarn run build", "yarn run"}
	}
	return packageManager{"npm ci && npm run build", "npx"}
}

var (
	deploysPages  = regexp.MustCompile(`(?m)^[^#\n]*\buses:\s*["']?actions/deploy-pages@`)
	exportsBranch = regexp.MustCompile(`(?m)^[^#\n]*\b(command:\s*["']?|efgit )export\b`)
)

// pagesDeployer returns a workflow that deploys Pages from anything but the pages branch, or "".
func (c clone) pagesDeployer() string {
	tree := os.DirFS(c.root)
	names, _ := fs.Glob(tree, workflowsDir+"*.y*ml") // the pattern is sound
	for _, name := range names {
		text, _ := fs.ReadFile(tree, name) // what cannot be read deploys nothing
		if deploysPages.Match(text) && !exportsBranch.Match(text) {
			return name
		}
	}
	return ""
}
