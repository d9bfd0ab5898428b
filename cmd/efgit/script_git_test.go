package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

func init() {
	scriptCommands["gitserver"] = scriptGitServer
}

// "gitserver [-token T] [-no-filter] [-v0] [-push-faults lose-reply,unavailable] NAME site.git"
// serves a bare repository, which it makes if need be, and sets $NAME to its URL.
func scriptGitServer(ts *testscript.TestScript, _ bool, args []string) {
	server := &githost.Server{Root: ts.MkAbs(".")}
	flags := flag.NewFlagSet("gitserver", flag.ContinueOnError)
	flags.StringVar(&server.Token, "token", "", "")
	flags.BoolVar(&server.NoFilter, "no-filter", false, "")
	flags.BoolVar(&server.Version0, "v0", false, "")
	flags.Func("push-faults", "", func(list string) error {
		var faults []githost.Fault
		for name := range strings.SplitSeq(list, ",") {
			faults = append(faults, githost.Fault(name))
		}
		server.Faults = githost.PushFaults(faults...)
		return nil
	})
	ts.Check(flags.Parse(args))
	if _, err := os.Stat(ts.MkAbs(flags.Arg(1))); err != nil {
		ts.Check(testrepos.NewBare(ts.MkAbs(flags.Arg(1))))
	}
	running := server.Start()
	ts.Defer(running.Close)
	ts.Setenv(flags.Arg(0), running.URL+"/"+flags.Arg(1))
}

// gitCommand runs git apart from this machine's settings.
func gitCommand(dir string, args ...string) *exec.Cmd {
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.autoDetach=false"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Env = dir, isolated()
	return cmd
}

// gitIn runs git, which must succeed. Like noError, it may be called from any goroutine.
func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := gitCommand(dir, args...).CombinedOutput()
	if err != nil {
		t.Errorf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func newSiteRepo(t *testing.T) string {
	repo := filepath.Join(t.TempDir(), "site.git")
	noError(t, testrepos.NewBare(repo))
	return repo
}
