package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/internal/testkit/needs"
)

func init() {
	scriptCommands["runner"] = scriptRunner
	scriptCommands["long"] = scriptLong
}

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value(testOfScript{}).(testing.TB) }

// "long" skips the rest of a script unless EFGIT_TEST_LONG is set.
func scriptLong(ts *testscript.TestScript, _ bool, _ []string) {
	needs.LongRun(testOf(ts))
}

// GitHub's own actions have stand-ins in testdata/project/actions, by these names and versions.
var standInActions = map[string]string{
	"checkout":              "v6",
	"setup-node":            "v6",
	"setup-go":              "v6",
	"cache":                 "v5",
	"upload-pages-artifact": "v5",
	"deploy-pages":          "v5",
}

// "runner [-on EVENT] [-event JSON] [-job NAME] [-compile] FILE [SECRET=VALUE ...]" runs a workflow with act, as the
// repository acme/game of the server that "github start" has started. The log goes to stdout, with a line "step NAME"
// for each step and "output NAME=VALUE" for each output.
//
// The Action acme/efgit@v1 is this module's action.yml. With -compile, in a long run, it builds the module as it does
// on GitHub. Otherwise its "go build" gives the efgit that the scripts run.
func scriptRunner(ts *testscript.TestScript, neg bool, args []string) {
	flags := flag.NewFlagSet("runner", flag.ContinueOnError)
	on := flags.String("on", "schedule", "")
	event := flags.String("event", "{}", "")
	job := flags.String("job", "", "")
	compile := flags.Bool("compile", false, "")
	ts.Check(flags.Parse(args))
	*compile = *compile && needs.IsLongRun()
	ts.Check(os.MkdirAll(ts.MkAbs("runner"), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs("runner/event.json"), []byte(*event), 0o666))
	// act would run the jobs of a matrix at once, and mix their logs.
	const strategy = "    strategy:\n"
	workflow := strings.Replace(ts.ReadFile(flags.Arg(0)), strategy, strategy+"      max-parallel: 1\n", 1)
	ts.Check(os.WriteFile(ts.MkAbs("runner/workflow.yml"), []byte(workflow), 0o666))
	programs, err := filepath.Abs("testdata/project")
	ts.Check(err)

	act := []string{
		*on, "--json", "--job", *job,
		"--workflows", ts.MkAbs("runner/workflow.yml"), "--eventpath", ts.MkAbs("runner/event.json"),
		"--directory", ts.MkAbs("game"), "--action-cache-path", ts.MkAbs("runner/act"),
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--concurrent-jobs", "1",
		"--action-offline-mode", "--no-cache-server", "--no-skip-checkout",
		"--insecure-secrets", // masking would hide a step that prints a token
		"--local-repository", "acme/efgit@v1=" + actionFolder(ts, *compile),
		"--env", "GITHUB_SERVER_URL=" + ts.Getenv("GITHUB"),
		"--env", "GITHUB_API_URL=" + ts.Getenv("GITHUB") + "/api/v3",
		"--env", "GITHUB_REPOSITORY=acme/game",
		"--env", "GITHUB_RUN_ID=" + strconv.FormatInt(time.Now().UnixMilli(), 10),
		"--secret", "GITHUB_TOKEN=" + ts.Getenv("TOKEN"),
		"--secret", "ETH_NODE_URI=" + ts.Getenv("NODE"),
	}
	for name, version := range standInActions {
		folder := filepath.Join(programs, "actions", name)
		act = append(act, "--local-repository", "actions/"+name+"@"+version+"="+folder)
	}
	for _, secret := range flags.Args()[1:] {
		act = append(act, "--secret", secret)
	}
	cmd := exec.Command(needs.Program(testOf(ts), "act"), act...)
	cmd.Dir, cmd.Env = ts.MkAbs("runner"), append(environmentOf(ts), "ACT_DISABLE_VERSION_CHECK=1")
	if *compile {
		cmd.Env = append(cmd.Env, goSettings(ts)...)
	} else {
		cmd.Env = append(cmd.Env, "PATH="+filepath.Join(programs, "prebuilt")+":"+ts.Getenv("PATH"))
	}
	log, err := os.Create(ts.MkAbs("runner/log")) // prebuilt/patient-efgit reads it while act runs
	ts.Check(err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	err = cmd.Run()
	printActLog(ts.Stdout(), ts.ReadFile("runner/log"))
	if (err != nil) != neg {
		ts.Fatalf("the workflow ended with the error %v", err)
	}
}

// actionFolder returns the Action's repository. act copies it for each step that uses it, so it is small if it may be.
func actionFolder(ts *testscript.TestScript, whole bool) string {
	root := needs.Root(testOf(ts))
	if whole {
		return root
	}
	dir := ts.MkAbs("runner/efgit")
	ts.Check(os.MkdirAll(dir, 0o777))
	manifest := ts.ReadFile(filepath.Join(root, "action.yml"))
	ts.Check(os.WriteFile(filepath.Join(dir, "action.yml"), []byte(manifest), 0o666))
	return dir
}

func environmentOf(ts *testscript.TestScript) []string {
	ts.Check(ts.Exec("env", "-0"))
	return strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
}

// goSettings returns the variables that let Go build from this machine's caches.
func goSettings(ts *testscript.TestScript) []string {
	names := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOTOOLCHAIN", "CGO_ENABLED"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	ts.Check(err)
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		names[i] += "=" + value
	}
	return names
}

var actStep = regexp.MustCompile(`Run Main (.*)`)

// printActLog prints act's lines of JSON as the text that the steps printed, and what act made of it.
func printActLog(w io.Writer, log string) {
	for line := range strings.Lines(log) {
		var entry struct {
			Msg, Level, Command, Raw, Name, Arg, Content string
			RawOutput                                    bool `json:"raw_output"`
			StepID                                       []string
		}
		err := json.Unmarshal([]byte(line), &entry)
		// act repeats the outputs and the summary of the Action's last step for each step around it.
		isEfgit := slices.Contains(entry.StepID, "efgit")
		switch step := actStep.FindStringSubmatch(entry.Msg); {
		case err != nil:
			fmt.Fprint(w, line)
		case entry.RawOutput:
			fmt.Fprint(w, entry.Msg)
		case entry.Command == "set-output" && isEfgit:
			fmt.Fprintf(w, "output %s=%s\n", entry.Name, entry.Arg)
		case entry.Command == "summary" && isEfgit:
			fmt.Fprintln(w, entry.Content)
		case entry.Raw != "":
			fmt.Fprintln(w, strings.TrimRight(entry.Raw, "\n"))
		case step != nil:
			fmt.Fprintln(w, "step", step[1])
		case entry.Level == "error":
			fmt.Fprintln(w, "act:", entry.Msg)
		}
	}
}
