package action

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/internal/tool/forge"
)

// Inputs are the inputs of action.yml, by name.
type Inputs map[string]string

func (in Inputs) get(name string) string { return strings.TrimSpace(in[name]) }

var ownInputs = []string{
	"command", "args", "tolerate", "restore", "site-url", "mirrors", "cache-binary",
	"token", "github-token", "signing-key",
}

// IsFlag reports whether an input stands for the flag of the same name.
func IsFlag(input string) bool { return !slices.Contains(ownInputs, input) }

// arguments returns the command line.
func (s Step) arguments() []string {
	flags := s.flags(slices.Sorted(maps.Keys(s.Inputs)), s.repos())
	return slices.Concat(strings.Fields(s.Inputs["command"]), flags, filledLines(s.Inputs["args"]))
}

// flags returns the flags for some inputs and repositories. An input that is blank leaves its flag to the flag's variable.
func (s Step) flags(inputs, repos []string) []string {
	flags := []string{"--json"}
	for _, name := range inputs {
		for _, value := range s.values(name) {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	for _, repo := range repos {
		flags = append(flags, "--repo="+repo)
	}
	return flags
}

// values returns the value of each flag that an input gives.
func (s Step) values(input string) []string {
	switch value := s.Inputs.get(input); {
	case value == "" || !IsFlag(input) || input == "repo":
		return nil
	case input == "label":
		return filledLines(project.LabelOf(value))
	case input == "key":
		return filledLines(value)
	default:
		return []string{value}
	}
}

// repos returns the first repository and its mirrors, or nothing if the inputs name none.
func (s Step) repos() []string {
	repos, mirrors := filledLines(s.Inputs["repo"]), filledLines(s.Inputs["mirrors"])
	if len(repos) == 0 && len(mirrors) > 0 {
		repos = []string{s.DefaultRepo()}
	}
	repos = append(repos, mirrors...)
	for i, repo := range repos {
		repos[i] = locate(repo)
	}
	return repos
}

// DefaultRepo returns the repository of a step whose inputs name none.
// It leaves one on another host to efgit.toml, and returns "": a host that only the file names must get no token.
func (s Step) DefaultRepo() string {
	if repo := s.Variable("repo"); repo != "" {
		return locate(repo)
	}
	job := forge.CurrentJob()
	own := job.Server + "/" + job.Repository
	if len(s.ProjectRepos) == 0 || s.ProjectRepos[0] == "origin" {
		return own
	}
	if repo, err := forge.ParseRepository(s.ProjectRepos[0]); err == nil && repo.On(job.Server) {
		return repo.String()
	}
	return ""
}

// locate reads owner/name as other actions do, unless the workspace has such a folder.
func locate(repo string) string {
	if _, err := os.Stat(repo); err != nil && forge.IsName(repo) {
		return forge.CurrentJob().Server + "/" + repo
	}
	return repo
}

func (s Step) setting(name string) string {
	return cmp.Or(s.Inputs.get(name), s.Variable(name))
}

// tolerates reports whether the step was told to expect all that went wrong, at the first repository and at its mirrors.
func (s Step) tolerates(r report) bool {
	// Whoever asks for a correction has to hear that it was not made.
	if s.Inputs.get("correct") == "true" {
		return false
	}
	expected := strings.Fields(s.Inputs["tolerate"])
	problems := r.problems()
	for _, p := range problems {
		reason := p.text("reason")
		tolerable := p.text("outcome") == "refused" && reason != format.Usage || reason == publish.NotServed
		if !tolerable || !slices.Contains(expected, reason) {
			return false
		}
	}
	return len(problems) > 0
}

func filledLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines
}
