package workflows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
)

// A shape is what a value must look like. None admits "${{", which a runner would evaluate.
type shape struct {
	pattern *regexp.Regexp
	what    string
}

var (
	actionShape = shape{regexp.MustCompile(`^[\w.-]+/[\w./-]+@[\w./-]+$`), "OWNER/REPO@REF, such as acme/efgit@v1"}
	refShape    = shape{
		regexp.MustCompile(`^\w[\w./@-]*$`),
		"a branch or a tag named with letters, digits and . _ - / @",
	}
	folderShape = shape{
		regexp.MustCompile(`^([\w-][\w.-]*(/[\w-][\w.-]*)*)?$`),
		"a folder inside the branch, named with letters, digits and . _ -",
	}
	fileShape   = shape{regexp.MustCompile(`^[^/~$\pC][^$\pC]*$`), "a path relative to the repository's root"}
	urlShape    = shape{regexp.MustCompile(`^(https?://[^\s'$\pC]+)?$`), "an http or https URL"}
	scriptShape = shape{regexp.MustCompile(`\S`), "a shell command"}
)

// IsFolder reports whether a folder can be a project's Prefix.
func IsFolder(name string) bool { return folderShape.pattern.MatchString(name) }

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
		{"--processor", fileShape, []string{p.Bundle}},
		{"--build", scriptShape, []string{p.Build}},
		{"--fold", scriptShape, []string{p.Fold}},
		{"--node-url", urlShape, []string{p.NodeURL}},
		{"--app-url", urlShape, []string{p.AppURL}},
		{"--site-url", urlShape, []string{strings.TrimPrefix(p.SiteURL, DefaultSiteURL)}},
	} {
		for _, value := range flag.values {
			if !flag.shape.pattern.MatchString(value) {
				return format.Refuse(format.Usage, "%s %q is not %s", flag.name, value, flag.shape.what)
			}
		}
	}
	switch {
	case len(slices.Compact(slices.Sorted(slices.Values(p.Refs)))) < len(p.Refs):
		return format.Refuse(format.Usage, "--ref names the same ref twice")
	case !p.Artifact && p.SiteRoot != "" && p.SiteRoot != "docs":
		return format.Refuse(format.Usage, "Pages serves a branch from its root or from docs, and not from %s", p.SiteRoot).
			Suggest("Use --prefix for a folder of the site, or --pages artifact.")
	}
	return nil
}
