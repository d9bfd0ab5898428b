package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/gitwire/pack"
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
	f := failure.New(reasonNoRepository, "%s is neither a git repository nor the name of a remote", path)
	// A repository that was made under a remote's name would take every later publication, in silence.
	if filepath.Base(path) == path && !strings.HasSuffix(path, ".git") {
		return nil, f.Suggest("Give a URL or a repository's path, or run efgit in a clone that has this remote.")
	}
	return nil, f.Suggest("Give a URL, or make the repository with: git init --bare %s", path)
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
		return nil, failure.New(reasonUnsupported, "%s keeps its refs in a reftable, which only git can use", l).
			Suggest("Install git 2.45 or later.")
	}
	l.objectFiles = newObjectFiles(filepath.Join(dir, "objects"))
	return l, nil
}

func (l *local) String() string { return l.path }
func (l *local) key() string    { return l.dir }

func (l *local) refsInFiles() bool {
	return cmp.Or(l.config.get("extensions.refstorage"), "files") == "files"
}

// refs asks git only about what is no plain file: a reftable, or a symbolic ref.
func (l *local) refs(ctx context.Context, names ...string) (map[string]plumbing.Hash, error) {
	refs := map[string]plumbing.Hash{}
	for _, name := range names {
		value, err := l.readRef(name)
		switch {
		case !l.refsInFiles(), strings.HasPrefix(value, "ref: ") && l.hasGit:
			return listRefs(ctx, gitTransport{local: l}, l.env.Options, names)
		case err != nil:
			return nil, err
		case !plumbing.IsHash(value):
			return nil, fmt.Errorf("%s of %s holds %.60q, which is not a commit's id", name, l, value)
		}
		refs[name] = plumbing.NewHash(value)
	}
	return refs, nil
}

// readRef reads the loose file first: git packs a ref before it removes that file.
func (l *local) readRef(name string) (string, error) {
	path := filepath.Join(l.dir, name)
	text, err := os.ReadFile(path)
	if err == nil {
		return strings.TrimSpace(string(text)), nil
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !isDir(path) {
		return "", err
	}
	packed, err := l.packedRefs()
	return cmp.Or(packed[name], plumbing.ZeroHash.String()), err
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

// open tells an object that a clone was made without from one that is lost.
func (l *local) open(ctx context.Context, id plumbing.Hash, kind plumbing.ObjectType) (pack.Content, error) {
	content, err := l.objectFiles.open(ctx, id, kind)
	switch {
	case !errors.Is(err, ErrNotFound):
		return content, err
	case kind == plumbing.CommitObject && l.isShallow():
		return content, shallowClone(l)
	case !l.isPartial():
		return content, err
	}
	l.warnPartial.Do(func() {
		l.env.Warn(l.path + " is a partial clone, so git must fetch what it lacks, one object at a time")
	})
	if _, err := l.git(ctx, "cat-file", "-t", id.String()); err != nil {
		const problem = "%s is a partial clone, and git could not fetch what it lacks: %w"
		return content, failure.New(reasonIncomplete, problem, l, err).
			Suggest("Give --repo the remote that it was cloned from.")
	}
	return l.objectFiles.open(ctx, id, kind)
}

func (l *local) isShallow() bool { return exists(filepath.Join(l.dir, "shallow")) }

func (l *local) isPartial() bool {
	isPromisor := func(remote string) bool { return isTrue(l.config.get("remote." + remote + ".promisor")) }
	return l.config.get("extensions.partialclone") != "" || slices.ContainsFunc(l.config.remotes(), isPromisor)
}

func (l *local) push(ctx context.Context, u Update, objects []Object) error {
	// Among many writers most races are lost by now, and this costs no process.
	if err := expect(ctx, l, u); err != nil {
		return err
	}
	if l.hasGit {
		return l.pushWithGit(ctx, u, objects)
	}
	return l.pushWithoutGit(ctx, u, objects)
}
