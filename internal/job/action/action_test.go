package action

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A run is all that the runner gets of a step.
type run struct {
	args, log, outputs, summary string
	failed                      bool
}

// runStep runs a step whose command prints stdout and stderr, and fails if stdout holds a problem or a fault.
func runStep(t *testing.T, in Inputs, stdout, stderr string) (r run) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("GITHUB_OUTPUT", filepath.Join(dir, "outputs"))
	t.Setenv("GITHUB_STEP_SUMMARY", filepath.Join(dir, "summary"))
	t.Setenv("GITHUB_SERVER_URL", "https://github.com")
	t.Setenv("GITHUB_REPOSITORY", "acme/game")
	var log strings.Builder
	step := Step{Inputs: in, Log: &log, Variable: func(string) string { return "" }}
	step.Command = func(args []string, out, errs io.Writer) error {
		r.args = strings.Join(args, " ")
		fmt.Fprintln(out, stdout)
		fmt.Fprintln(errs, stderr)
		if strings.Contains(stdout, `"reason"`) {
			return errors.New("exit status 3")
		}
		return nil
	}
	r.failed = step.Run() != nil
	outputs, _ := os.ReadFile(os.Getenv("GITHUB_OUTPUT"))
	summary, _ := os.ReadFile(os.Getenv("GITHUB_STEP_SUMMARY"))
	r.log, r.outputs, r.summary = log.String(), string(outputs), string(summary)
	return r
}

func (r run) output(name string) string {
	_, rest, _ := strings.Cut("\n"+r.outputs, "\n"+name+"<<")
	return strings.Split(rest, "\n")[1]
}

func TestArguments(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("sites/game.git", 0o777); err != nil {
		t.Fatal(err)
	}
	for want, in := range map[string]Inputs{
		"verify --json --label=main --label=app+1": {"command": "verify", "label": "main\r\n\r\napp@1\r\n", "db": " "},
		"--json --repo=https://github.com/acme/data --repo=sites/game.git --repo=origin": {
			"repo": "acme/data\nsites/game.git", "mirrors": "origin",
		},
		"--json --repo=https://github.com/acme/game --repo=https://git.example/a/b": {"mirrors": "https://git.example/a/b"},
	} {
		if got := runStep(t, in, "", "").args; got != want {
			t.Errorf("%q gives the arguments %q, want %q", in, got, want)
		}
	}
}

func TestOnlyWhatIsNamedIsTolerated(t *testing.T) {
	const older, held = `"outcome": "refused", "reason": "older-cut"`, `"outcome": "refused", "reason": "held"`
	for _, c := range []struct {
		stdout, correct string
		failed          bool
		annotation      string
	}{
		{`{` + older + `}`, "false", false, "::warning title=efgit publish%3A older-cut"},
		{`{` + older + `}`, "true", true, "::error title=efgit publish%3A older-cut"},
		{`{` + older + `, "mirrors": [{` + held + `, "repo": "b"}]}`, "", true, "::error title=efgit publish%3A held::mirror b:"},
		{`{"outcome": "published", "mirrors": [{` + older + `, "repo": "b"}]}`, "", false, "older-cut::mirror b:"},
		{`{"outcome": "failed", "reason": "older-cut"}`, "", true, "::error"},
		{`{"outcome": "refused", "reason": "usage"}`, "", true, "::error"},
		{`{"outcome": "failed", "reason": "not-served"}`, "", false, ""},
	} {
		in := Inputs{"command": "publish", "tolerate": "older-cut usage not-served", "correct": c.correct}
		r := runStep(t, in, c.stdout, "")
		annotated := strings.Contains(r.log, " title=")
		if r.failed != c.failed || !strings.Contains(r.log, c.annotation) || annotated != (c.annotation != "") {
			t.Errorf("%s: failed is %v, and the log is\n%s", c.stdout, r.failed, r.log)
		}
	}
}

func TestTheSummaryHasWarningsAndTheWayBack(t *testing.T) {
	publish := Inputs{"command": "publish"}
	const published = `{"outcome": "published", "compared": true, "mirrors": [{"repo": "b"}]}`
	r := runStep(t, publish, published, "warning: @all is late")
	if !strings.Contains(r.summary, "**Warning:** `@all is late`") || strings.Contains(r.summary, "refold") {
		t.Errorf("the summary of a publication is\n%s", r.summary)
	}
	if r.output("compared") != "true" || r.output("mirrors") != `[{"repo":"b"}]` {
		t.Errorf("the outputs are\n%s", r.outputs)
	}
	for _, r := range []run{
		runStep(t, publish, `{"outcome": "refused", "reason": "contradicts"}`, ""),
		runStep(t, Inputs{"command": "verify --history"}, `{"faults": [{"reason": "database-mismatch"}], "compared": ["a"]}`, ""),
	} {
		if !strings.Contains(r.summary, "`refold`") || !strings.Contains(r.summary, "`correct`") {
			t.Errorf("the summary of %s is\n%s", r.args, r.summary)
		}
		if r.output("compared") != "false" || r.output("mirrors") != "[]" {
			t.Errorf("the outputs of %s are\n%s", r.args, r.outputs)
		}
	}
}

func TestIndexURL(t *testing.T) {
	const published = `{"repo": "https://github.com/Acme/game.git", "index": "docs/state/publication.json"}`
	const preview = `{"index": "previews/pr-1/publication.json", "url": "https://preview.example"}`
	for _, c := range []struct {
		result string
		in     Inputs
		want   string
	}{
		{published, nil, "https://acme.github.io/game/docs/state/publication.json"},
		{published, Inputs{"site-root": "./docs/"}, "https://acme.github.io/game/state/publication.json"},
		{published, Inputs{"site-url": "https://game.example/state"}, "https://game.example/state/publication.json"},
		{published, Inputs{"wait-served": "https://game.example/publication.json"}, "https://game.example/publication.json"},
		{`{"repo": "https://git.example/acme/game", "index": "publication.json"}`, nil, ""},
		{preview, Inputs{"site-url": "https://game.example"}, "https://preview.example"},
		{`{"outcome": "refused"}`, Inputs{"site-url": "https://game.example"}, ""},
	} {
		if got := runStep(t, c.in, c.result, "").output("index-url"); got != c.want {
			t.Errorf("%s with %v gives %q, want %q", c.result, c.in, got, c.want)
		}
	}
}

func TestOnlyAnOrdinaryWipeIsRestored(t *testing.T) {
	const damaged = `{"outcome": "refused", "reason": "damaged", "message": "the index is gone"`
	t.Setenv("GITHUB_OUTPUT", filepath.Join(t.TempDir(), "outputs"))
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	for _, c := range []struct {
		refusal, restore string
		restored         bool
	}{
		{damaged + `}`, "true", true},
		{damaged + `, "values": {"tip": "a1"}}`, "true", true},
		{damaged + `, "values": {"forced": true}}`, "true", false},
		{damaged + `}`, "", false},
		{`{"outcome": "refused", "reason": "held"}`, "true", false},
	} {
		var log strings.Builder
		restoredWith := ""
		in := Inputs{
			"command": "publish",
			"db":      "a.db",
			"prefix":  "state",
			"repo":    "first\nmirror",
			"restore": c.restore,
		}
		step := Step{Inputs: in, Log: &log, Variable: func(string) string { return "" }}
		step.Command = func(args []string, out, _ io.Writer) error {
			if args[0] == "restore" {
				restoredWith = strings.Join(args, " ")
			}
			if restoredWith != "" {
				return nil
			}
			fmt.Fprintln(out, c.refusal)
			return errors.New("exit status 3")
		}
		passed := step.Run() == nil
		said := strings.Contains(log.String(), "::warning title=efgit restore%3A damaged::the index is gone")
		restored := restoredWith == "restore --json --prefix=state --repo=first"
		if passed != c.restored || said != c.restored || restored != c.restored {
			t.Errorf("%s runs %q, and logs\n%s", c.refusal, restoredWith, log.String())
		}
	}
}

func TestTheProjectFileNamesTheDefaultRepository(t *testing.T) {
	t.Setenv("GITHUB_SERVER_URL", "https://github.com")
	t.Setenv("GITHUB_REPOSITORY", "acme/game")
	for named, want := range map[string]string{
		"origin":                        "https://github.com/acme/game",
		"git@github.com:acme/data.git":  "https://github.com/acme/data",
		"https://git.example/acme/data": "",
	} {
		step := Step{ProjectRepos: []string{named}, Variable: func(string) string { return "" }}
		if got := step.DefaultRepo(); got != want {
			t.Errorf("%s gives %q, want %q", named, got, want)
		}
	}
}
