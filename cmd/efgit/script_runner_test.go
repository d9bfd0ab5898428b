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
	"go.yaml.in/yaml/v3"

	"github.com/efgit/efgit/internal/testkit/forgetest"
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

// "runner [-on EVENT] [-event JSON] [-sha SHA] [-compile] FILE [SECRET=VALUE ...]" runs a workflow with act, as the
// repository acme/game of the server that "github start" has started. The log goes to stdout, with a line "step NAME"
// for each step and "output NAME=VALUE" for each output.
//
// GitHub's own actions have stand-ins in testdata/project/actions.
// The Action acme/efgit is this module's action.yml. With -compile, in a long run, it builds the module as it does
// on GitHub. Otherwise its "go build" gives the efgit that the scripts run.
func scriptRunner(ts *testscript.TestScript, neg bool, args []string) {
	flags := flag.NewFlagSet("runner", flag.ContinueOnError)
	on := flags.String("on", "schedule", "")
	event := flags.String("event", "{}", "")
	sha := flags.String("sha", "", "")
	compile := flags.Bool("compile", false, "")
	ts.Check(flags.Parse(args))
	*compile = *compile && needs.IsLongRun()
	ts.Check(os.MkdirAll(ts.MkAbs("runner"), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs("runner/event.json"), []byte(*event), 0o666))
	workflow := forAct(ts, ts.ReadFile(flags.Arg(0)))
	ts.Check(os.WriteFile(ts.MkAbs("runner/workflow.yml"), []byte(workflow), 0o666))
	programs, err := filepath.Abs("testdata/project")
	ts.Check(err)

	act := []string{
		*on, "--json", "--defaultbranch", "main",
		"--workflows", ts.MkAbs("runner/workflow.yml"), "--eventpath", ts.MkAbs("runner/event.json"),
		"--directory", ts.MkAbs("game"), "--action-cache-path", ts.MkAbs("runner/act"),
		"--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-", "--concurrent-jobs", "1",
		"--action-offline-mode", "--no-cache-server", "--no-skip-checkout",
		"--insecure-secrets", // masking would hide a step that prints a token
		"--env", "GITHUB_SERVER_URL=" + ts.Getenv("GITHUB"),
		"--env", "GITHUB_API_URL=" + ts.Getenv("GITHUB") + "/api/v3",
		"--env", "SHA_REF=" + *sha, // act's name for github.sha
		"--env", "GITHUB_REPOSITORY=acme/game",
		"--env", "GITHUB_RUN_ID=" + strconv.FormatInt(time.Now().UnixMilli(), 10),
		"--secret", "GITHUB_TOKEN=" + ts.Getenv("TOKEN"),
		"--secret", "ETH_NODE_URI=" + ts.Getenv("NODE"),
	}
	own := actionFolder(ts, *compile)
	for _, use := range usedAction.FindAllStringSubmatch(workflow+ts.ReadFile(filepath.Join(own, "action.yml")), -1) {
		name, folder := use[1], filepath.Join(programs, use[1])
		if name == "acme/efgit" {
			folder = own
		}
		act = append(act, "--local-repository", name+"@"+use[2]+"="+folder)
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

var usedAction = regexp.MustCompile(`uses: ([\w-]+/[\w-]+)[\w/-]*@(\S+)`)

// forAct returns a workflow that acts under act as it would on GitHub, and keeps its jobs' logs apart.
// act gives all jobs one token, so in a job that may not write, each action is given a token that only reads.
func forAct(ts *testscript.TestScript, text string) string {
	var workflow map[string]any
	ts.Check(yaml.Unmarshal([]byte(text), &workflow))
	for _, value := range workflow["jobs"].(map[string]any) {
		job := value.(map[string]any)
		if strategy, ok := job["strategy"].(map[string]any); ok {
			strategy["max-parallel"] = 1
		}
		if workflow["permissions"] == nil || strings.Contains(fmt.Sprint(job["permissions"]), "write") {
			continue
		}
		for _, value := range job["steps"].([]any) {
			step := value.(map[string]any)
			name, _, _ := strings.Cut(fmt.Sprint(step["uses"]), "@")
			if input := tokenInputs[name]; input != "" {
				step["with"].(map[string]any)[input] = forgetest.ForkToken
			}
		}
	}
	changed, err := yaml.Marshal(workflow)
	ts.Check(err)
	return string(changed)
}

var tokenInputs = map[string]string{"acme/efgit": "github-token", "actions/checkout": "token"}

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

// environmentOf returns a script's variables but its tokens, since act passes them all on to each step.
func environmentOf(ts *testscript.TestScript) []string {
	ts.Check(ts.Exec("env", "-0"))
	variables := strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	return slices.DeleteFunc(variables, func(variable string) bool { return strings.Contains(variable, "TOKEN=") })
}

// goSettings returns the variables that let Go build from this machine's caches.
func goSettings(ts *testscript.TestScript) []string {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOTOOLCHAIN"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	ts.Check(err)
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		names[i] += "=" + value
	}
	return append(names, asReleased(testOf(ts))...)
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
