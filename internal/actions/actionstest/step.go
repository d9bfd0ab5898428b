package actionstest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type step struct {
	ID, Name, If, Uses, Run, Shell string
	With, Env                      map[string]string
}

func (r *Runner) runStep(st step, s scope) (outputs map[string]string, err error) {
	if dir, ok := r.Actions[st.Uses]; ok {
		return r.runComposite(dir, s.expandAll(st.With), s)
	}
	if st.Uses != "" {
		name, _, _ := strings.Cut(st.Uses, "@")
		return r.imitate(name, s.expandAll(st.With), s)
	}
	return r.runShell(st, s)
}

func (r *Runner) runComposite(dir string, with map[string]string, outer scope) (map[string]string, error) {
	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []step }
	}
	if err := load(filepath.Join(dir, "action.yml"), &action); err != nil {
		return nil, err
	}
	s := outer.with("github.", map[string]string{"action_path": dir})
	maps.DeleteFunc(s, func(name, _ string) bool {
		return strings.HasPrefix(name, "steps.") || strings.HasPrefix(name, "secrets.")
	})
	for name, input := range action.Inputs {
		s["inputs."+name] = s.expand(input.Default)
	}
	for name, value := range with {
		if _, declared := action.Inputs[name]; !declared {
			return nil, fmt.Errorf("the action has no input %q", name)
		}
		s["inputs."+name] = value
	}
	err := r.runSteps(action.Runs.Steps, s)
	outputs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(action.Outputs)) {
		outputs[name] = s.expand(action.Outputs[name].Value)
		fmt.Fprintf(r.Log, "output %s=%s\n", name, outputs[name])
	}
	return outputs, err
}

var shells = map[string]string{"": "bash -e {0}", "bash": "bash --noprofile --norc -eo pipefail {0}"}

func (r *Runner) runShell(st step, s scope) (map[string]string, error) {
	script, outputs, summary := filepath.Join(
		r.Dir,
		"script",
	), filepath.Join(
		r.Dir,
		"outputs",
	), filepath.Join(
		r.Dir,
		"summary",
	)
	if err := errors.Join(
		os.WriteFile(script, []byte(s.expand(st.Run)), 0o600),
		os.WriteFile(outputs, nil, 0o600),
		os.WriteFile(summary, nil, 0o600),
	); err != nil {
		return nil, err
	}
	args := strings.Fields(cmp.Or(shells[st.Shell], st.Shell))
	args[slices.Index(args, "{0}")] = script
	cmd := r.command(s, args...)
	cmd.Env = append(cmd.Env, "GITHUB_OUTPUT="+outputs, "GITHUB_STEP_SUMMARY="+summary)
	cmd.Stdout, cmd.Stderr = r.Log, r.Log
	failure := cmd.Run()
	text, err := os.ReadFile(summary)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(r.Log, "%s", text)
	text, err = os.ReadFile(outputs)
	return parseOutputs(string(text)), errors.Join(failure, err)
}

// command returns a process with a step's variables. As on a runner, the token is not among them.
func (r *Runner) command(s scope, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s["github.workspace"], append(slices.Clone(r.Env), "CI=true", "GITHUB_ACTIONS=true")
	for name, value := range s {
		context, member, _ := strings.Cut(name, ".")
		if context == "env" {
			cmd.Env = append(cmd.Env, member+"="+value)
		} else if (context == "github" || context == "runner") && member != "token" && !strings.Contains(member, ".") {
			cmd.Env = append(cmd.Env, strings.ToUpper(context+"_"+member)+"="+value)
		}
	}
	return cmd
}

// parseOutputs reads NAME=VALUE lines, and NAME<<END blocks.
func parseOutputs(text string) map[string]string {
	outputs := map[string]string{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if name, value, ok := strings.Cut(line, "="); ok {
			outputs[name] = value
		} else if name, end, ok := strings.Cut(line, "<<"); ok {
			outputs[name], text, _ = strings.Cut(text, "\n"+end+"\n")
		}
	}
	return outputs
}
