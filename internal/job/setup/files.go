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
	// deployToMove is where the deploying workflow is put when it belongs in the data's repository.
	deployToMove = ".github/efgit-deploy.yml"
)

//go:embed templates
var templateFiles embed.FS

// workflows returns every workflow that init knows, with no text for one that the project does not need.
func (p Project) workflows() ([]File, error) {
	// The usual delimiters would clash with the workflows' own ${{ }}.
	templates := template.Must(template.New("").
		Delims("<<", ">>").
		Funcs(template.FuncMap{"yaml": flow, "script": script, "duration": duration, "pin": pin}).
		ParseFS(templateFiles, "templates/*"))
	var files []File
	for _, workflow := range []struct {
		path   string
		needed bool
	}{
		{hourlyWorkflow, true},
		{workflowsDir + "efgit-previews.yml", true},
		{workflowsDir + "efgit-monitor.yml", true},
		{workflowsDir + "efgit-audit.yml", p.Audit},
		{workflowsDir + "efgit-deploy.yml", p.Artifact && p.DataRepo == ""},
		{deployToMove, p.Artifact && p.DataRepo != ""},
	} {
		file := File{Path: workflow.path}
		if workflow.needed {
			var text strings.Builder
			if err := templates.ExecuteTemplate(&text, path.Base(file.Path)+".tmpl", p); err != nil {
				return nil, err
			}
			file.Text = stamp(text.String())
		}
		files = append(files, file)
	}
	return files, nil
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
