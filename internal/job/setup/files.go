package setup

import (
	"embed"
	"fmt"
	"path"
	"strings"
	"text/template"
	"time"

	"github.com/xhit/go-str2duration/v2"
	"go.yaml.in/yaml/v3"
)

const (
	workflowsDir   = ".github/workflows/"
	hourlyWorkflow = workflowsDir + "efgit-hourly.yml"
	auditWorkflow  = workflowsDir + "efgit-audit.yml"
	deployWorkflow = workflowsDir + "efgit-deploy.yml"
	// deployToMove is where the deploying workflow is put when it belongs in the data's repository.
	deployToMove = ".github/efgit-deploy.yml"
)

// optionalWorkflows are those that only some projects have.
var optionalWorkflows = []string{auditWorkflow, deployWorkflow, deployToMove}

// A File is efgit.toml or a workflow.
type File struct {
	Path string // relative to the root of the code's repository
	Text string // "" for a workflow that the project no longer needs
}

//go:embed templates
var templateFiles embed.FS

// files returns the project's workflows. It refuses a value that would not stay one value in them.
func (p Project) files() ([]File, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	// The usual delimiters would clash with the workflows' own ${{ }}.
	templates, err := template.New("").
		Delims("<<", ">>").
		Funcs(template.FuncMap{"yaml": flow, "script": script, "duration": duration, "pin": pin}).
		ParseFS(templateFiles, "templates/*")
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range p.paths() {
		var text strings.Builder
		if err := templates.ExecuteTemplate(&text, path.Base(name)+".tmpl", p); err != nil {
			return nil, err
		}
		files = append(files, File{name, stamp(text.String())})
	}
	return files, nil
}

func (p Project) paths() []string {
	paths := []string{
		hourlyWorkflow,
		workflowsDir + "efgit-previews.yml",
		workflowsDir + "efgit-monitor.yml",
	}
	if p.Audit {
		paths = append(paths, auditWorkflow)
	}
	switch {
	case p.Artifact && p.DataRepo != "":
		paths = append(paths, deployToMove)
	case p.Artifact:
		paths = append(paths, deployWorkflow)
	}
	return paths
}

// flow writes a value as YAML on one line, so that a ref such as 1.10 stays text.
func flow(value any) (string, error) {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return "", err
	}
	node.Style |= yaml.FlowStyle
	text, err := yaml.Marshal(&node)
	return strings.TrimSuffix(string(text), "\n"), err
}

// script indents a command's lines as those of a step's "run: |".
func script(command string) string {
	return strings.NewReplacer("\r\n", "\n          ", "\n", "\n          ").Replace(strings.TrimSpace(command))
}

// duration writes a flag's value as people would: in days, if it is whole days.
func duration(d time.Duration) string {
	const day = 24 * time.Hour
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return str2duration.String(d)
}
