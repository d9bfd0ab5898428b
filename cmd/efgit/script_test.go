package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/internal/testkit/etherfold"
)

var update = flag.Bool("update", false, "rewrite the expected files of the scripts")

// gitConfig takes the place of this machine's settings for git.
var gitConfig, _ = filepath.Abs("testdata/gitconfig")

func TestMain(m *testing.M) {
	// The tests start efgit over a thousand times, and most of those runs are too short to need a collection.
	shortRun := func() {
		debug.SetGCPercent(800)
		main()
	}
	testscript.Main(m, map[string]func(){"efgit": shortRun, "etherfold": etherfold.Main})
}

// scriptCommands are the commands that scripts have beside testscript's own. Other test files add theirs.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"status": scriptStatus,
	"member": scriptMember,
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		Cmds:          scriptCommands,
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Values[testOfScript{}] = env.T()
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GIT_CONFIG_SYSTEM", gitConfig)
			env.Setenv("GIT_TEMPLATE_DIR", "")
			env.Setenv("GIT_TEST_FSYNC", "0") // no test cuts the power
			env.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(env.WorkDir, ".gitconfig"))
			for _, who := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+who+"_NAME", "test")
				env.Setenv("GIT_"+who+"_EMAIL", "test@example.com")
			}
			root, err := filepath.Abs("../..")
			env.Setenv("VECTORS", filepath.Join(root, "testdata", "vectors"))
			env.Setenv("LAYOUTS", filepath.Join(root, "gitlayout", "testdata"))
			return err
		},
	})
}

// "status 3 efgit publish ..." runs a program and expects that exit code.
func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// "member NAME snapshot.body" sets $NAME to a member of the first JSON value on stdout.
func scriptMember(ts *testscript.TestScript, _ bool, args []string) {
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
	decoder.UseNumber()
	var value any
	ts.Check(decoder.Decode(&value))
	for key := range strings.SplitSeq(args[1], ".") {
		if list, ok := value.([]any); ok {
			i, err := strconv.Atoi(key)
			ts.Check(err)
			value = list[i]
		} else if object, _ := value.(map[string]any); object[key] != nil {
			value = object[key]
		} else {
			ts.Fatalf("stdout has no member %s", args[1])
		}
	}
	ts.Setenv(args[0], fmt.Sprint(value))
}

// efgit returns a command that runs this program as its own process.
func efgit(args ...string) *exec.Cmd {
	cmd := exec.Command("efgit", args...)
	cmd.Env = isolated()
	return cmd
}

// isolated returns the environment with these variables, and without this machine's settings for git.
func isolated(variables ...string) []string {
	ofGit := []string{"GIT_CONFIG_SYSTEM=" + gitConfig, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TEST_FSYNC=0"}
	return slices.Concat(os.Environ(), ofGit, variables)
}

// testOfScript is the key of a script's own test, for the commands that may skip it.
type testOfScript struct{}
