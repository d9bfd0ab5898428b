package setup

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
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

// repositoryOf returns the repository on a forge that a URL or a remote's name stands for.
func repositoryOf(ctx context.Context, remoteOrURL string) (forge.Repository, error) {
	if strings.Contains(remoteOrURL, ":") {
		return forge.ParseRepository(remoteOrURL)
	}
	return forge.ParseRepository(remoteURL(ctx, remoteOrURL))
}

// listRemote returns the commit of each ref that a repository has and a pattern matches, and the branch of its HEAD.
func listRemote(ctx context.Context, repo string, patterns ...string) (commits map[string]string, head string) {
	commits = map[string]string{}
	for line := range strings.Lines(askGit(ctx, append([]string{"ls-remote", "--symref", "--", repo}, patterns...)...)) {
		value, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[name] = value
		if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			head = branch
		}
	}
	return commits, head
}

// refs returns the refs that the user has chosen, or else origin's default branch.
func (j Job) refs(ctx context.Context) []string {
	has, head := listRemote(ctx, "origin", append([]string{"HEAD"}, j.Choices.Refs...)...)
	// The clone's record comes second, as it outlives a renaming.
	recorded := askGit(ctx, "symbolic-ref", "refs/remotes/origin/HEAD")
	head = cmp.Or(head, strings.TrimPrefix(recorded, "refs/remotes/origin/"))
	for _, ref := range j.Choices.Refs {
		// An origin that is empty or does not answer lacks none.
		if len(has) > 0 && !isCommit(ref) && has["refs/heads/"+ref] == "" && has["refs/tags/"+ref] == "" {
			const text = "origin has no branch or tag %s, so its runs will fail. Its default branch is %s: give --ref."
			j.warnf(text, ref, head)
		}
	}
	if len(j.Choices.Refs) > 0 {
		return j.Choices.Refs
	}
	if head == "" {
		head = likelyBranch(ctx)
		j.warnf("origin names no default branch, so the workflows publish %s. Give --ref to choose.", head)
	}
	return []string{head}
}

// likelyBranch guesses the default branch. The current one comes last, since it is often a feature's.
func likelyBranch(ctx context.Context) string {
	for _, name := range []string{"main", "master"} {
		if askGit(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+name) != "" {
			return name
		}
	}
	return cmp.Or(askGit(ctx, "branch", "--show-current"), "main")
}

// pagesDeployer returns a workflow that deploys Pages from anything but the pages branch, or "".
func (c clone) pagesDeployer() string {
	const (
		deploysPages  = `(?m)^[^#\n]*\buses:\s*["']?actions/deploy-pages@`
		exportsBranch = `(?m)^[^#\n]*\b(command:\s*["']?|efgit )export\b`
	)
	names, _ := fs.Glob(os.DirFS(c.root), workflowsDir+"*.y*ml") // the pattern is sound
	for _, name := range names {
		if text := c.read(name); matches(deploysPages, text) && !matches(exportsBranch, text) {
			return name
		}
	}
	return ""
}
