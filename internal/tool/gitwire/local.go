package gitwire

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// A local is a repository on this machine. Its files are read directly, which is quicker than
// starting upload-pack. A push goes through git's receive-pack, or without git is written directly.
type local struct {
	*objectFiles
	path   string    // as the user gave it
	dir    string    // the git directory that all work trees share
	config gitConfig // its own file
	env    environment
	hasGit bool

	warnPartial sync.Once
}

func (env environment) openPath(ctx context.Context, path string) (store, error) {
	plain, suffixed := realPath(path), realPath(strings.TrimRight(path, "/")+".git")
	dir, ok := firstGitDir(filepath.Join(plain, ".git"), plain, filepath.Join(suffixed, ".git"), suffixed)
	switch {
	case ok && path != "":
		return env.openLocal(path, dir)
	case isBundle(path):
		return env.openRelay(ctx, path)
	}
	f := fail(reasonNoRepository, "%s is neither a git repository nor the name of a remote", path)
	// A repository that was made under a remote's name would take every later publication, in silence.
	if filepath.Base(path) == path && !strings.HasSuffix(path, ".git") {
		return nil, f.suggest("Give a URL or a repository's path, or run efgit in a clone that has this remote.")
	}
	return nil, f.suggest("Give a URL, or make the repository with: git init --bare %s", path)
}

// firstGitDir returns the first path that is a git directory, following the pointers of a linked work tree.
func firstGitDir(paths ...string) (string, bool) {
	for _, dir := range paths {
		if target, ok := strings.CutPrefix(firstBytes(dir), "gitdir: "); ok {
			dir = resolvePath(filepath.Dir(dir), strings.TrimSpace(target))
		}
		dir = resolvePath(dir, readText(filepath.Join(dir, "commondir")))
		if exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) {
			return dir, true
		}
	}
	return "", false
}

func isBundle(path string) bool {
	start := firstBytes(path)
	return strings.HasPrefix(start, "# v2 git bundle\n") || strings.HasPrefix(start, "# v3 git bundle\n")
}

// firstBytes returns the start of a file that may be large, or "".
func firstBytes(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096)) // a folder has no bytes
	return string(start)
}

func (env environment) openLocal(path, dir string) (store, error) {
	l := &local{path: path, dir: dir, config: readConfigFile(filepath.Join(dir, "config")), env: env, hasGit: hasGit()}
	if l.config.get("extensions.objectformat") == "sha256" {
		return nil, usesSHA256(l)
	}
	if !l.refsInFiles() && !l.hasGit {
		return nil, fail(reasonUnsupported, "%s keeps its refs in a reftable, which only git can use", l).
			suggest("Install git 2.45 or later.")
	}
	objects, err := openObjectFiles(filepath.Join(dir, "objects"))
	if err != nil {
		return nil, err
	}
	l.objectFiles = objects
	return l, nil
}

func (l *local) String() string { return l.path }
func (l *local) key() string    { return l.dir }

func (l *local) refsInFiles() bool {
	storage := l.config.get("extensions.refstorage")
	return storage == "" || storage == "files"
}

func (l *local) checkWritable(ctx context.Context, ref string) error {
	if err := l.refuseCheckedOut(ctx, ref); err != nil {
		return err
	}
	if err := l.refuseFork(ctx, ref); err != nil {
		return err
	}
	if l.hasGit {
		return nil
	}
	return l.refuseRules()
}

func (l *local) push(ctx context.Context, u Update, objects []Object) error {
	// Among many writers most races are lost by now, and this costs no process.
	if err := l.expect(ctx, u); err != nil {
		return err
	}
	if l.hasGit {
		return l.pushWithGit(ctx, u, objects)
	}
	return l.pushWithoutGit(ctx, u, objects)
}
