package setup

import (
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
)

// A shape is what a value must look like. Only a script may hold "${{", which a runner evaluates.
type shape struct {
	pattern *regexp.Regexp
	what    string
}

func newShape(pattern, what string) shape { return shape{regexp.MustCompile(pattern), what} }

var (
	actionShape = newShape(`^[\w.-]+/[\w./-]+@[\w./-]+$`, "OWNER/REPO@REF, such as acme/efgit@v1")
	refShape    = newShape(`^\w[\w./@-]*$`, "a branch or a tag named with letters, digits and . _ - / @")
	folderShape = newShape(
		`^([\w-][\w.-]*(/[\w-][\w.-]*)*)?$`,
		"a folder inside the branch, named with letters, digits and . _ -",
	)
	pathShape    = newShape(`^([^/~$\pC][^$\pC]*)?$`, "a path relative to the repository's root")
	nameShape    = newShape(`^[^$\pC]*$`, "a name without $ or control characters")
	urlShape     = newShape(`^(https?://[^\s'$\pC]+)?$`, "an http or https URL")
	scriptShape  = newShape(`^$|\S`, "a shell command")
	packageShape = newShape(`^[^$'{}\pC]+$`, "a path without $, braces or quotes")
	versionShape = newShape(`^[\w .^~<>=|*+-]*$`, "a version")
)

func (p Project) check() error {
	for _, flag := range []struct {
		name   string
		shape  shape
		values []string
	}{
		{"--action", actionShape, []string{p.Action}},
		{"--ref", refShape, p.Refs},
		{"--branch", refShape, []string{p.Branch}},
		{"--site-root", folderShape, []string{p.SiteRoot}},
		{"--prefix", folderShape, []string{p.Prefix}},
		{"--processor", pathShape, []string{p.Bundle}},
		{"--source", pathShape, []string{p.Source}},
		{"--indexer", nameShape, []string{p.Indexer}},
		{"--build", scriptShape, []string{p.Build}},
		{"--fold", scriptShape, []string{p.Fold}},
		{"--source-command", scriptShape, []string{p.SourceCommand}},
		{"the package's folder", packageShape, []string{p.Workspace.Package}},
		{"the package manager's version", versionShape, []string{p.Workspace.ToolVersion}},
		{"--app-bundle", urlShape, []string{p.AppBundle}},
		{"--node-url", urlShape, []string{p.NodeURL}},
		{"--app-url", urlShape, []string{p.AppURL}},
		{"--site-url", urlShape, []string{strings.TrimPrefix(p.SiteURL, unknownSiteURL)}},
	} {
		for _, value := range flag.values {
			if !flag.shape.pattern.MatchString(value) {
				return format.Refuse(format.Usage, "%s %q is not %s", flag.name, value, flag.shape.what)
			}
		}
	}
	if _, err := signature.Parse(p.Keys, ""); err != nil {
		return err
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(p.Refs)))
	if len(distinct) < len(p.Refs) {
		return format.Refuse(format.Usage, "--ref names the same ref twice")
	}
	if !p.Artifact && p.SiteRoot != "" && p.SiteRoot != "docs" {
		return format.Refuse(format.Usage, "Pages serves a branch from its root or from docs, and not from %s", p.SiteRoot).
			Suggest("Use --prefix for a folder of the site, or --pages artifact.")
	}
	return nil
}
