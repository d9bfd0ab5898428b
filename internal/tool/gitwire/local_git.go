package gitwire

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// compressedFrom is the size from which an object is taken for a body, which need not be compressed again.
	compressedFrom = 1 << 20
	// wholeFrom is the size from which git gets no delta, since it would apply one in memory.
	wholeFrom = 32 << 20
)

// bodySettings make git write a body as it arrives, in little memory and with one hash less.
// A gc must not inherit them, or it would find no delta between bodies.
var bodySettings = []string{"core.looseCompression=0", "core.bigFileThreshold=1m", "receive.autoGC=false"}

func (o Object) isBody() bool { return o.Size >= compressedFrom }

// A gitTransport runs git's own upload-pack and receive-pack on a local repository.
type gitTransport struct {
	*local
	settings []string // for git's -c
	custom   []string // the command that a remote's settings put in the service's place
}

func (l *local) pushWithGit(ctx context.Context, u Update, objects []Object) error {
	if exists(l.claimPath(u.Ref)) {
		if err := l.removeDeadLock(ctx, u.Ref); err != nil {
			return err
		}
	}
	// By default git syncs neither loose objects nor refs, so a power cut could undo the push.
	settings := []string{"core.fsync=committed"}
	hasBody := slices.ContainsFunc(objects, Object.isBody)
	if hasBody {
		settings = append(settings, bodySettings...)
	}
	objects = slices.Clone(objects)
	for i, o := range objects {
		if o.Size > wholeFrom {
			objects[i].Delta = nil
		}
	}
	p := &pusher{
		transport: gitTransport{local: l, settings: settings},
		store:     l,
		options:   l.env.Options,
	}
	err := p.push(ctx, u, objects)
	if err == nil && hasBody {
		l.collectGarbage(ctx)
	}
	switch {
	case err == nil && p.hostWords != "":
		l.env.Warn(l.path + " took the push, and said: " + p.hostWords)
	case reasonOf(err) == reasonPolicy && strings.Contains(err.Error(), "(branch is currently checked out)"):
		return checkedOut(u.Ref, l.workDir())
	case errors.Is(err, ErrLostRace) && l.expect(ctx, u) == nil && l.hidesRefs():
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
	if line := t.env.serviceCommand(x.service); line != "" {
		t.custom, err = shellWords(ctx, line)
		if err != nil {
			return err
		}
	}
	return runProgram(ctx, t, math.MaxInt64, x)
}

func (t gitTransport) command(ctx context.Context, service string) *exec.Cmd {
	words := t.custom
	if words == nil {
		words = []string{"git"}
		for _, s := range t.settings {
			words = append(words, "-c", s)
		}
		words = append(words, strings.TrimPrefix(service, "git-"))
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], t.dir)...)
	cmd.Env = append(otherRepositoryEnv(), "GIT_PROTOCOL=version=2")
	letFinish(cmd)
	return cmd
}

func (t gitTransport) explain(_ string, e ending) error {
	words := e.words
	if words == "" {
		words = e.err.Error()
	}
	switch {
	case e.greeted:
		return hostFault(t, words)
	case distrusts(words):
		return unsafeDirectory("git does not enter "+t.path, words)
	}
	return fail(reasonGitConfig, "git cannot open %s: %s", t, words).
		suggest("Mend it until this works: git ls-remote %s", t)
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
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = otherRepositoryEnv()
	out, err := output(cmd, "")
	return strings.TrimSpace(out), err
}
