// Package workflows writes the GitHub Actions workflows that publish a project every hour.
package workflows

import (
	"embed"
	"path"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/efgit/efgit/format/index"
)

// What a project has unless it says otherwise.
const (
	DefaultBuild  = "npm ci && npm run build"
	DefaultBundle = "dist/processor.js"
	// --override replaces a half-folded generation, which a newer bundle has made obsolete.
	DefaultFold = `npx etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override`
	// DefaultSiteURL serves a project whose name is not known yet.
	DefaultSiteURL = "https://${{ github.repository_owner }}.github.io/${{ github.event.repository.name }}/"
)

// A Project is what the workflows need to know.
type Project struct {
	Action   string   // where efgit's Action is: OWNER/REPO@REF
	Refs     []string // the builds to publish, each from its own database
	Build    string   // the shell command that makes the bundle
	Bundle   string   // the bundle's path in a checkout
	Fold     string   // the shell command that brings $DB up to the tip
	Finality *int64   // for the fold; nil leaves it to etherfold
	NodeURL  string   // a public node, for runs that have no secret
	Seed     bool
	AppURL   string // the template of a preview's link to the app

	DataRepo string // OWNER/REPO, if the branch is in another repository than the code
	Branch   string
	SiteRoot string
	Prefix   string
	SiteURL  string // ends in a slash
	Artifact bool   // Pages deploys an artifact, and not the branch
}

// IndexURL returns the address that the app is to read.
func (p Project) IndexURL() string {
	return p.SiteURL + path.Join(p.Prefix, index.FileName)
}

// Token returns the expression for the token that can write to the branch.
func (p Project) Token() string {
	if p.DataRepo != "" {
		return "${{ secrets.EFGIT_TOKEN }}"
	}
	return "${{ github.token }}"
}

// Contents returns the access to the code's repository that a job needs to build and publish.
func (p Project) Contents() string {
	if p.DataRepo != "" {
		return "read"
	}
	return "write"
}

// A File is a workflow.
type File struct {
	Path string // relative to the root of the code's repository
	Text string
}

// strayDeploy is where the deploying workflow is put when it belongs in the data's repository.
const strayDeploy = ".github/efgit-deploy.yml"

// Files returns the project's workflows. It refuses a value that would not stay one value in them.
func (p Project) Files() ([]File, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	const dir = ".github/workflows/"
	files := []File{
		{Path: dir + "efgit-hourly.yml"},
		{Path: dir + "efgit-previews.yml"},
		{Path: dir + "efgit-monitor.yml"},
	}
	switch {
	case p.Artifact && p.DataRepo != "":
		files = append(files, File{Path: strayDeploy})
	case p.Artifact:
		files = append(files, File{Path: dir + "efgit-deploy.yml"})
	}
	// The workflows' own expressions have the usual delimiters.
	templates, err := template.New("").
		Delims("<<", ">>").
		Funcs(template.FuncMap{"yaml": flow, "script": script}).
		ParseFS(sources, "templates/*")
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		var text strings.Builder
		if err := templates.ExecuteTemplate(&text, path.Base(file.Path)+".tmpl", p); err != nil {
			return nil, err
		}
		files[i].Text = text.String()
	}
	return files, nil
}

//go:embed templates
var sources embed.FS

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
