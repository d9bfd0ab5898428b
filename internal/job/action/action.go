// Package action is the job of the GitHub Action: it turns the inputs of
// action.yml into a command line, and what that command prints into the step's
// annotations, outputs and summary.
package action

import (
	"io"
	"strings"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/actions"
)

// A Step is one use of the Action.
type Step struct {
	Inputs Inputs
	Log    io.Writer
	// Command runs a command line. Its error means that the step fails, unless the reason is tolerated.
	Command func(args []string, stdout, stderr io.Writer) error
	// ProjectRepos are the repositories that efgit.toml names.
	ProjectRepos []string
	// Variable returns the value that the environment has for a flag.
	Variable func(flag string) string
}

// Run runs the command and reports it to the runner. It returns the command's error, unless that is tolerated.
func (s Step) Run() error {
	if repos := s.repos(); len(repos) > 0 && repos[0] == "" {
		const problem = "efgit.toml names a repository on another host, so mirrors needs the input repo"
		return format.Refuse(format.Usage, problem)
	}
	r, failure := s.run(s.arguments())
	if s.Inputs.get("restore") == "true" && r.wiped() {
		s.restore(r)
		r, failure = s.run(s.arguments())
	}
	if failure != nil && s.tolerates(r) {
		failure = nil
	}
	r.annotate(s.Log, s.title(), failure)
	if err := actions.SetOutputs(s.outputs(r)); err != nil {
		return err
	}
	if _, err := actions.Summarize(s.summary(r)); err != nil {
		return err
	}
	return failure
}

func (s Step) run(args []string) (r report, failure error) {
	// Both streams go to one log, since the runner keeps no order between two.
	stdout, stderr := &transcript{log: s.Log}, &transcript{log: s.Log}
	actions.Quote(s.Log, func() { failure = s.Command(args, stdout, stderr) })
	return newReport(stdout.text.String(), stderr.text.String()), failure
}

// restore mends the branch that a command was refused for, and says so.
func (s Step) restore(refused report) {
	const title = "efgit restore"
	repos := s.repos()
	first := repos[:min(1, len(repos))] // mirrors follow by themselves
	flags := s.flags([]string{"branch", "dry-run", "key", "prefix", "site-root"}, first)
	r, failure := s.run(append([]string{"restore"}, flags...))
	r.annotate(s.Log, title, failure)
	if failure == nil {
		const advice = "\nThe publication has been restored. Set the app's deployer to leave it alone: see docs/setup.md."
		actions.Annotate(s.Log, "warning", title+": "+refused.text("reason"), refused.text("message")+advice)
	}
}

func (s Step) title() string { return "efgit " + s.Inputs.get("command") }

// A transcript keeps a copy of what it passes on to the log.
type transcript struct {
	log  io.Writer
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Write(p)
	return t.log.Write(p)
}
