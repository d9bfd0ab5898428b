package main

import (
	"crypto/rand"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/internal/actions/actionstest"
)

func init() {
	scriptCommands["project"] = scriptProject
	scriptCommands["runner"] = scriptRunner
}

// "project" makes the repository forge/acme/game and its clone game, and puts the programs of testdata/project on PATH.
func scriptProject(ts *testscript.TestScript, _ bool, _ []string) {
	programs, err := filepath.Abs("testdata/project")
	ts.Check(err)
	ts.Setenv("PATH", programs+string(filepath.ListSeparator)+ts.Getenv("PATH"))
	ts.Check(ts.Exec("create-project"))
}

// "runner FILE [github.event_name=schedule ...]" runs a workflow as acme/game, which is at $REMOTE and
// takes $TOKEN, would. This module is the action acme/efgit@v1. The log goes to stdout.
func scriptRunner(ts *testscript.TestScript, neg bool, args []string) {
	root, err := filepath.Abs("../..")
	ts.Check(err)
	runner := actionstest.Runner{
		Dir: ts.MkAbs("runner"), Log: ts.Stdout(), Env: machineOf(ts),
		Actions: map[string]string{"acme/efgit@v1": root},
		Context: map[string]string{
			"github.server_url": strings.TrimSuffix(
				ts.Getenv("REMOTE"),
				"/acme/game",
			),
			"github.repository":    "acme/game",
			"github.token":         ts.Getenv("TOKEN"),
			"github.run_id":        rand.Text(),
			"github.event_name":    "schedule",
			"secrets.ETH_NODE_URI": "of-the-secret",
		},
	}
	for _, arg := range args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		runner.Context[name] = value
	}
	if err := runner.Run(ts.MkAbs(args[0])); (err != nil) != neg {
		ts.Fatalf("the workflow ended with the error %v", err)
	}
}

// machineOf returns a script's environment, with the settings that let Go build from its caches.
func machineOf(ts *testscript.TestScript) []string {
	text, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOTOOLCHAIN", "CGO_ENABLED").
		Output()
	ts.Check(err)
	var settings map[string]string
	ts.Check(json.Unmarshal(text, &settings))
	ts.Check(ts.Exec("env", "-0"))
	env := strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	for name, value := range settings {
		env = append(env, name+"="+value)
	}
	return env
}
