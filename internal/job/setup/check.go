package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/job/appsource"
)

// What a value must look like. Only a script may hold "${{", which a runner evaluates.
const (
	actionShape = `^[\w.-]+/[\w./-]+@[\w./-]+$`
	refShape    = `^\w[\w./@-]*$`
	folderShape = `^([\w-][\w.-]*(/[\w-][\w.-]*)*)?$`
	pathShape   = `^([^/~$\pC][^$\pC]*)?$`
	urlShape    = `^(https?://[^\s'$\pC]+)?$`
	scriptShape = `^$|\S`
)

// check refuses a value that would not stay one value in a workflow.
func (p Project) check() error {
	const (
		aRef    = "a branch or a tag named with letters, digits and . _ - / @"
		aFolder = "a folder inside the branch, named with letters, digits and . _ -"
		aPath   = "a path relative to the repository's root"
		aScript = "a shell command"
		aURL    = "an http or https URL"
	)
	type rule struct{ name, value, shape, what string }
	rules := []rule{
		{"--action", p.Action, actionShape, "OWNER/REPO@REF, such as acme/efgit@v1"},
		{"--branch", p.Branch, refShape, aRef},
		{"--site-root", p.SiteRoot, folderShape, aFolder},
		{"--prefix", p.Prefix, folderShape, aFolder},
		{"--processor", p.Bundle, pathShape, aPath},
		{"--source", p.Source, pathShape, aPath},
		{"--indexer", p.Indexer, `^[^$\pC]*$`, "a name without $ or control characters"},
		{"--build", p.Build, scriptShape, aScript},
		{"--fold", p.Fold, scriptShape, aScript},
		{"--source-command", p.SourceCommand, scriptShape, aScript},
		{"the package's folder", p.Workspace.Package, `^[^$'{}\pC]+$`, "a path without $, braces or quotes"},
		{"the package manager's version", p.Workspace.ToolVersion, `^[\w .^~<>=|*+-]*$`, "a version"},
		{"--app-bundle", p.AppBundle, urlShape, aURL},
		{"--node-url", p.NodeURL, urlShape, aURL},
		{"--app-url", p.AppURL, urlShape, aURL},
		{"--site-url", strings.TrimPrefix(p.SiteURL, unknownSiteURL), urlShape, aURL},
	}
	for i, ref := range p.Refs {
		if slices.Contains(p.Refs[:i], ref) {
			return format.Refuse(format.Usage, "--ref names the same ref twice")
		}
		rules = append(rules, rule{"--ref", ref, refShape, aRef})
	}
	for _, r := range rules {
		if !matches(r.shape, r.value) {
			return format.Refuse(format.Usage, "%s %q is not %s", r.name, r.value, r.what)
		}
	}
	if _, err := signature.Parse(p.Keys, ""); err != nil {
		return err
	}
	if !p.Artifact && p.SiteRoot != "" && p.SiteRoot != "docs" {
		return format.Refuse(format.Usage, "Pages serves a branch from its root or from docs, and not from %s", p.SiteRoot).
			Suggest("Use --prefix for a folder of the site, or --pages artifact.")
	}
	return nil
}

// matches compiles its pattern on each call, so that no other command pays for that as it starts.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// checkSource reads the source, so that a mistake shows now and not in the first run.
// It reports whether that has one ABI for any address, which etherfold's -d does not take.
func (j Job) checkSource(c clone) (anyAddress bool, err error) {
	name := j.Choices.Source
	if name == "" || j.Choices.SourceCommand != "" {
		return false, nil
	}
	if !c.has(name) {
		j.warnf("--source %s is not at that path from the repository's root, so the build has to make it", name)
		return false, nil
	}
	file := filepath.Join(c.root, name)
	source, err := appsource.Load(file)
	if err != nil {
		return false, err
	}
	for _, warning := range source.Warnings {
		j.warnf("%s", warning)
	}
	if text, err := os.ReadFile(file); err == nil && !json.Valid(text) && j.Choices.Fold == "" {
		return false, format.Refuse(format.Usage, "--source %s is not plain JSON, which etherfold needs", name).
			Suggest("Save it as JSON in UTF-8 with no byte order mark, or give the deployments folder.")
	}
	return source.AnyAddress, nil
}
