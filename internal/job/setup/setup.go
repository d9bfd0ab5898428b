// Package setup is the job of init: it looks at a project's clone and at its
// pages branch, and makes efgit.toml and the GitHub Actions workflows that publish it every hour.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/project"
	"github.com/efgit/efgit/internal/tool/forge"
)

// SiteTaken means that the app deploys its own Pages artifact, which the publication would replace. Use another
// repository.
const SiteTaken = "site-taken"

const defaultBundle = "dist/processor.js"

// A Job is one run of init, in the working directory.
type Job struct {
	// Choices are what the user gave. The job fills in what is empty, and takes the branch and its folders from Site.
	Choices Project
	Mirrors []string          // each a URL, OWNER/REPO or a remote's name
	Site    gitlayout.Options // where the publication goes; its Warn also gets the job's warnings
	Old     project.File      // the project file as it is, whose values are among the choices
	Note    func(text string) // is told of each choice that the job makes
}

// A Plan is a project's file and workflows, and what is left for its owner to do.
type Plan struct {
	Project Project
	Files   []File
	Left    []string
	root    string
}

// Plan looks at the project, and writes nothing.
func (j Job) Plan(ctx context.Context) (*Plan, error) {
	c := findClone(ctx)
	p, err := j.project(ctx, c)
	if err != nil {
		return nil, err
	}
	// Bad flags are refused before the slow questions to the remote.
	if err := p.check(); err != nil {
		return nil, err
	}
	if deployer := c.pagesDeployer(); deployer != "" && p.DataRepo == "" {
		const problem = "%s deploys this repository's Pages with actions/deploy-pages, " +
			"and a repository has one site, so serving the publication would replace that app"
		return nil, format.Refuse(SiteTaken, problem, deployer).
			Suggest("Give the publication a repository and a site of its own, with --repo https://github.com/OWNER/DATA.").
			With("workflow", deployer)
	}
	p.Refs = j.refs(ctx, c)
	p.ActionCommit = c.actionCommit(ctx, p.Action)
	hasApp := j.fitToSite(ctx, &p)
	if p.Page == nil {
		p.Page = new(!hasApp || p.Prefix != "") // at the root, index.html is the app's
	}
	workflows, err := p.files()
	if err != nil {
		return nil, err
	}
	settings, err := j.projectFile(c, p)
	if err != nil {
		return nil, err
	}
	files := append([]File{settings}, workflows...)
	for _, name := range optionalWorkflows {
		if c.has(name) && !slices.Contains(p.paths(), name) {
			files = append(files, File{Path: name})
		}
	}
	return &Plan{Project: p, Files: files, Left: p.left(hasApp), root: c.root}, nil
}

// project returns what the user's choices and the clone say.
func (j Job) project(ctx context.Context, c clone) (Project, error) {
	p := j.Choices
	if j.Old.Path != "" && !c.isAtRoot(j.Old.Path) {
		return p, format.Refuse(format.Usage, "%s is not at the clone's root, where the workflows look for it", j.Old.Path).
			Suggest("Move it there, and start its paths from there.")
	}
	paths, err := layout.New(j.Site.SiteRoot, j.Site.Prefix)
	if err != nil {
		return p, err
	}
	p.Branch, p.SiteRoot, p.Prefix = j.Site.Branch, paths.Root, paths.Prefix()
	p.Workspace, err = c.workspace(ctx, p.Bundle)
	if err != nil {
		return p, err
	}
	p.Bundle = cmp.Or(p.Bundle, path.Join(p.Workspace.Package, defaultBundle))
	p.sourceForm, err = j.sourceForFold(c)
	if err != nil {
		return p, err
	}

	p.Repo = "origin"
	code, _ := c.repository(ctx, "origin") // without one, the runner supplies the name
	data, err := c.repository(ctx, j.Site.Repo)
	switch {
	case err != nil && j.Site.Repo != "origin":
		j.warnf("--repo is not on a forge, so the workflows publish to the repository that they run in")
		data = code
	case err == nil && !strings.EqualFold(data.Name, code.Name):
		p.Repo, p.DataRepo = addressOf(j.Site.Repo, data), data.Name
		const note = "The branch is in another repository: the workflows look for %s on the forge that they run on."
		j.notef(note, data.Name)
	}
	p.SiteURL = cmp.Or(j.chosenSite(p.Prefix), data.PagesURL(), unknownSiteURL)
	p.Mirrors, err = j.mirrors(ctx, c, data)
	return p, err
}

// addressOf returns how efgit.toml names a repository: with no password, and in a way that works in every clone.
func addressOf(given string, repo forge.Repository) string {
	if strings.HasPrefix(given, "git@") || strings.HasPrefix(given, "ssh://git@") {
		return given
	}
	return repo.String()
}

// chosenSite returns the root of the site that the user has chosen, or "".
func (j Job) chosenSite(prefix string) string {
	url := j.Choices.SiteURL
	if !slices.Contains(j.Old.Values["site-url"], url) {
		return siteOf(url, prefix)
	}
	// An earlier init wrote it, for a repository and a prefix that may have changed since.
	if strings.Contains(url, ".github.io/") {
		return ""
	}
	old := j.Old.Values
	paths, _ := layout.New(strings.Join(old["site-root"], ""), strings.Join(old["prefix"], ""))
	return siteOf(url, paths.Prefix())
}

// siteOf returns the root of a site, given that, the publication's folder or its index.
func siteOf(url, prefix string) string {
	if url == "" {
		return ""
	}
	folder := strings.TrimSuffix(strings.TrimSuffix(url, index.FileName), "/")
	return strings.TrimSuffix(folder, "/"+prefix) + "/"
}

func (j Job) mirrors(ctx context.Context, c clone, first forge.Repository) ([]Mirror, error) {
	var mirrors []Mirror
	taken := []string{strings.ToLower(first.String())}
	for i, given := range j.Mirrors {
		repo, err := c.repository(ctx, given)
		if err != nil && forge.IsName(given) {
			repo, err = forge.ParseRepository(cmp.Or(first.Server, "https://github.com") + "/" + given)
		}
		if err != nil {
			return nil, format.Refuse(format.Usage, "--mirror number %d is %v", i+1, err)
		}
		if slices.Contains(taken, strings.ToLower(repo.String())) {
			return nil, format.Refuse(format.Usage, "--mirror %s is a repository that is published to already", repo)
		}
		taken = append(taken, strings.ToLower(repo.String()))
		mirrors = append(mirrors, Mirror{repo, addressOf(given, repo), mirrorSecret(i + 1)})
	}
	return mirrors, nil
}

// refs returns the refs that the user has chosen, or else the default branch.
func (j Job) refs(ctx context.Context, c clone) []string {
	if refs := j.Choices.Refs; len(refs) > 0 {
		for _, ref := range c.absentRefs(ctx, refs) {
			const warning = "origin has no branch or tag %s, so its runs will fail. Its default branch is %s: give --ref."
			j.warnf(warning, ref, c.defaultBranch(ctx))
		}
		return refs
	}
	if branch := c.defaultBranch(ctx); branch != "" {
		return []string{branch}
	}
	guess := c.likelyBranch(ctx)
	j.warnf("origin names no default branch, so the workflows publish %s. Give --ref to choose.", guess)
	return []string{guess}
}

func (j Job) warnf(text string, args ...any) { j.Site.Warn(fmt.Sprintf(text, args...)) }
func (j Job) notef(text string, args ...any) { j.Note(fmt.Sprintf(text, args...)) }
