// Package setup is the job of init: it looks at a project's clone and at its
// pages branch, and makes efgit.toml and the GitHub Actions workflows that publish it every hour.
package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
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

// A Result is a project's file and workflows, and what is left for its owner to do.
type Result struct {
	Project  Project  `json:"-"`
	Files    []File   `json:"files"`
	Prefix   string   `json:"prefix"`
	IndexURL string   `json:"indexUrl"`
	Left     []string `json:"left"`
	DryRun   bool     `json:"dryRun,omitempty"`
}

// Run looks at the project, and then writes its files, unless Site asks for a dry run.
// If a file cannot be written, the result comes with the error, and has the files before that one.
func (j Job) Run(ctx context.Context) (*Result, error) {
	c := findClone(ctx)
	p, err := j.project(ctx, c)
	if err != nil {
		return nil, err
	}
	if deployer := c.pagesDeployer(); deployer != "" && p.DataRepo == "" {
		const problem = "%s deploys this repository's Pages with actions/deploy-pages, " +
			"and a repository has one site, so serving the publication would replace that app"
		return nil, format.Refuse(SiteTaken, problem, deployer).
			Suggest("Give the publication a repository and a site of its own, with --repo https://github.com/OWNER/DATA.").
			With("workflow", deployer)
	}
	p.Refs = j.refs(ctx)
	p.ActionCommit = c.actionCommit(ctx, p.Action)
	hasApp := j.fitToSite(ctx, &p)
	if p.Page == nil {
		p.Page = new(!hasApp || p.Prefix != "") // at the root, index.html is the app's
	}
	// The ref and the site's address may have come from the remote, and must be as plain as a flag's value.
	if err := p.check(); err != nil {
		return nil, err
	}
	workflows, err := p.workflows()
	if err != nil {
		return nil, err
	}
	settings, err := j.projectFile(c, p)
	if err != nil {
		return nil, err
	}
	r := &Result{Project: p, Prefix: p.Prefix, IndexURL: p.ShownIndexURL(), Left: p.left(hasApp), DryRun: j.Site.DryRun}
	for _, file := range append([]File{settings}, workflows...) {
		if err := c.update(&file, r.DryRun); err != nil {
			return r, err
		}
		if file.Outcome != "" {
			r.Files = append(r.Files, file)
		}
	}
	return r, nil
}

// project returns what the user's choices and the clone say. It refuses bad flags before the slow questions to the remote.
func (j Job) project(ctx context.Context, c clone) (Project, error) {
	p := j.Choices
	folder, _ := os.Stat(filepath.Dir(j.Old.Path)) // SameFile is false of nil
	root, _ := os.Stat(c.root)
	if j.Old.Path != "" && !os.SameFile(folder, root) {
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

	p.Repo = "origin"
	code, _ := repositoryOf(ctx, "origin") // without one, the runner supplies the name
	data, err := repositoryOf(ctx, j.Site.Repo)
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
	p.Mirrors, err = j.mirrors(ctx, data)
	if err != nil {
		return p, err
	}
	if err := p.check(); err != nil {
		return p, err
	}
	p.anyAddress, err = j.checkSource(c)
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
// The URL may be that root, the publication's folder or its index.
func (j Job) chosenSite(prefix string) string {
	url, old := j.Choices.SiteURL, j.Old.Values
	// An earlier init may have written it, for a repository and a prefix that have changed since.
	isOld := slices.Contains(old["site-url"], url)
	if url == "" || isOld && strings.Contains(url, ".github.io/") {
		return ""
	}
	if isOld {
		paths, _ := layout.New(strings.Join(old["site-root"], ""), strings.Join(old["prefix"], ""))
		prefix = paths.Prefix()
	}
	folder := strings.TrimSuffix(strings.TrimSuffix(url, index.FileName), "/")
	return strings.TrimSuffix(folder, "/"+prefix) + "/"
}

func (j Job) mirrors(ctx context.Context, first forge.Repository) ([]Mirror, error) {
	var mirrors []Mirror
	taken := []string{strings.ToLower(first.String())}
	for i, given := range j.Mirrors {
		repo, err := repositoryOf(ctx, given)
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
		secret := "EFGIT_MIRROR_TOKEN"
		if i > 0 {
			secret += fmt.Sprint("_", i+1)
		}
		mirrors = append(mirrors, Mirror{repo, addressOf(given, repo), secret})
	}
	return mirrors, nil
}

func (j Job) warnf(text string, args ...any) { j.Site.Warn(fmt.Sprintf(text, args...)) }
func (j Job) notef(text string, args ...any) { j.Note(fmt.Sprintf(text, args...)) }
