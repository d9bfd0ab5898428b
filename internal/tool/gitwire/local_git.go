package gitwire

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
)

const (
	// compressedFrom is the size from which an object is taken for a body, which need not be compressed again.
	compressedFrom = 1 << 20
	// wholeFrom is the size from which git gets no delta, since it would apply one in memory.
	wholeFrom = 32 << 20
)

// bodySettings make git write a body as it arrives, in little memory and with one hash less.
// A gc must not inherit them, or it would find no delta between bodies.
var bodySettings = strings.Fields("-c core.looseCompression=0 -c core.bigFileThreshold=1m -c receive.autoGC=false")

// A gitTransport runs git's own upload-pack and receive-pack on a local repository.
type gitTransport struct {
	*local
	settings []string // git's own arguments
}

func (l *local) pushWithGit(ctx context.Context, u Update, objects []Object) error {
	if exists(l.claimPath(u.Ref)) {
		// Taking a turn removes the lock of an efgit that was killed while it wrote without git.
		if err := l.withLockTurn(ctx, u.Ref, func() error { return nil }); err != nil {
			return err
		}
	}
	// By default git syncs neither loose objects nor refs, so a power cut could undo the push.
	settings := []string{"-c", "core.fsync=committed"}
	hasBody := slices.ContainsFunc(objects, func(o Object) bool { return o.Size >= compressedFrom })
	if hasBody {
		settings = append(settings, bodySettings...)
	}
	objects = slices.Clone(objects)
	for i, o := range objects {
		if o.Size > wholeFrom {
			objects[i].Delta = nil
		}
	}
	p := &pusher{transport: gitTransport{l, settings}, store: l, options: l.env.Options, update: u, objects: objects}
	err := p.push(ctx)
	if err == nil && hasBody {
		l.collectGarbage(ctx)
	}
	switch {
	case err == nil && p.hostWords != "":
		l.env.Warn(l.path + " took the push, and said: " + p.hostWords)
	case failure.Reason(err) == reasonPolicy && strings.Contains(err.Error(), "(branch is currently checked out)"):
		return checkedOut(u.Ref, l.workDir())
	case errors.Is(err, ErrLostRace) && expect(ctx, l, u) == nil && l.hidesRefs():
		return refused(l, "declined", "receive.hideRefs hides the branch")
	}
	return err
}

// collectGarbage runs the gc that receive-pack would have run after a push. Like git, it ignores a failure.
func (l *local) collectGarbage(ctx context.Context) {
	wanted, err := l.git(ctx, "config", "--type=bool", "--default=true", "receive.autoGC")
	if err == nil && wanted == "true" {
		_, _ = l.git(ctx, "gc", "--auto", "--quiet")
	}
}

func (l *local) hidesRefs() bool {
	return l.pushConfig().get("receive.hiderefs", "transfer.hiderefs") != ""
}

func (t gitTransport) run(ctx context.Context, x exchange) (err error) {
	words := slices.Concat([]string{"git"}, t.settings, []string{strings.TrimPrefix(x.service, "git-")})
	if line := t.env.serviceCommand(x.service); line != "" {
		words, err = shellWords(ctx, line)
		if err != nil {
			return err
		}
	}
	ctx, dog := watch(ctx, math.MaxInt64)
	defer dog.stop()
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], t.dir)...)
	cmd.Env = append(environmentWithout(repositoryVariables...), "GIT_PROTOCOL=version=2")
	letFinish(cmd)

	err = runProgram(ctx, t, cmd, dog, x)
	e, ended := errors.AsType[ending](err)
	switch {
	case !ended:
		return err
	case e.greeted:
		return hostFault(t, cmp.Or(e.words, e.Error()))
	case distrusts(e.words):
		return unsafeDirectory("git does not enter "+t.path, e.words)
	}
	return failure.New(reasonGitConfig, "git cannot open %s: %s", t, cmp.Or(e.words, e.Error())).
		Suggest("Mend it until this works: git ls-remote %s", t)
}

// workDir is where a user would run git in the repository.
func (l *local) workDir() string {
	if filepath.Base(l.dir) == ".git" {
		return filepath.Dir(l.dir)
	}
	return l.dir
}

// git runs git in the repository. Unlike --git-dir, -C leaves git its check of who owns it.
func (l *local) git(ctx context.Context, args ...string) (string, error) {
	// The user named this repository, which is all that safe.bareRepository asks.
	args = append([]string{"-C", l.workDir(), "-c", "safe.bareRepository=all"}, args...)
	return runGit(ctx, environmentWithout(repositoryVariables...), "", args...)
}
