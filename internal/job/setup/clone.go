package setup

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/forge"
)

// A clone is the project's work tree. Outside one, and without git, it is the working directory and knows nothing.
type clone struct {
	root string
	here string // the working directory, from the root
}

func findClone(ctx context.Context) clone {
	root := cmp.Or(askGit(ctx, "rev-parse", "--show-toplevel"), ".")
	return clone{root: root, here: path.Clean(askGit(ctx, "rev-parse", "--show-prefix"))}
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

// isAtRoot reports whether a file, by its path from the working directory, is in the clone's root.
func (c clone) isAtRoot(name string) bool {
	folder, _ := os.Stat(filepath.Dir(name)) // SameFile is false of nil
	root, _ := os.Stat(c.root)
	return os.SameFile(folder, root)
}

// read returns a file's text, or "" if it cannot be read.
func (c clone) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.root, name))
	return strings.TrimPrefix(string(text), "\ufeff")
}

// packageFiles returns each package.json that git has or would take.
func (c clone) packageFiles(ctx context.Context) []string {
	listed := askGit(ctx, "-C", c.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard",
		"--", ":(glob)**/package.json", ":(glob,exclude)**/node_modules/**")
	if listed == "" {
		return []string{"package.json"}
	}
	return strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")
}

func remoteURL(ctx context.Context, remote string) string {
	return askGit(ctx, "config", "--get", "remote."+remote+".url")
}

// listRemote returns the commit of each ref that a repository has and a pattern matches.
func listRemote(ctx context.Context, repo string, patterns ...string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(askGit(ctx, append([]string{"ls-remote", "--", repo}, patterns...)...)) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs[name] = commit
	}
	return refs
}

// repository returns the repository on a forge that a URL or a remote's name stands for.
func (clone) repository(ctx context.Context, remoteOrURL string) (forge.Repository, error) {
	if repo, err := forge.ParseRepository(remoteOrURL); err == nil || strings.Contains(remoteOrURL, ":") {
		return repo, err
	}
	return forge.ParseRepository(remoteURL(ctx, remoteOrURL))
}

var remoteHead = regexp.MustCompile(`(?m)^ref: refs/heads/(\S+)\s+HEAD$`)

// defaultBranch returns origin's default branch, or "". The clone's record comes second, as it outlives a renaming.
func (clone) defaultBranch(ctx context.Context) string {
	if head := remoteHead.FindStringSubmatch(askGit(ctx, "ls-remote", "--symref", "origin", "HEAD")); head != nil {
		return head[1]
	}
	return strings.TrimPrefix(askGit(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"), "refs/remotes/origin/")
}

// absentRefs returns the refs that origin does not have. An origin that is empty or does not answer lacks none.
func (clone) absentRefs(ctx context.Context, refs []string) []string {
	has := listRemote(ctx, "origin", append([]string{"HEAD"}, refs...)...)
	return slices.DeleteFunc(slices.Clone(refs), func(ref string) bool {
		return len(has) == 0 || commitID.MatchString(ref) || has["refs/heads/"+ref] != "" || has["refs/tags/"+ref] != ""
	})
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
