package main

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/efgit/efgit/internal/job/action"
	"github.com/efgit/efgit/internal/project"
)

// actionCmd is the last step of action.yml. The inputs arrive as JSON in a
// variable and the command runs in this process, so none of them passes through
// a shell or shows in a process's arguments.
type actionCmd struct{}

const inputsVariable = "EFGIT_ACTION_INPUTS"

func (actionCmd) Run(ctx context.Context, c *console) error {
	step := action.Step{Log: c.stdout, Variable: flagVariable}
	if err := json.Unmarshal([]byte(os.Getenv(inputsVariable)), &step.Inputs); err != nil {
		return usagef("only action.yml runs this command: %s is not its inputs", inputsVariable)
	}
	// The inputs hold secrets, which git and ssh need not inherit.
	if err := os.Unsetenv(inputsVariable); err != nil {
		return err
	}
	file, _ := project.Find() // the command reads it too, and reports what is wrong with it
	step.ProjectRepos = file.Values["repo"]
	// As a variable, the default gives way to a flag that excludes --repo.
	if err := os.Setenv("EFGIT_REPO", step.DefaultRepo()); err != nil {
		return err
	}
	step.Command = func(args []string, stdout, stderr io.Writer) error {
		if code := run(ctx, args, stdout, stderr); code != exitDone {
			return reported(code)
		}
		return nil
	}
	return step.Run()
}
