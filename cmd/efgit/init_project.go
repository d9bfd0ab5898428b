package main

import (
	"cmp"
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/forge"
	"github.com/efgit/efgit/internal/workflows"
)

// project is what the flags and the clone say.
func (cmd *initCmd) project(ctx context.Context, c *console) workflows.Project {
	p := workflows.Project{
		Action:   cmd.Action,
		Refs:     cmd.Ref,
		Bundle:   cmp.Or(filepath.ToSlash(cmd.Processor), workflows.DefaultBundle),
		Build:    cmp.Or(cmd.Build, workflows.DefaultBuild),
		Fold:     cmp.Or(cmd.Fold, workflows.DefaultFold),
		Finality: (*int64)(cmd.Finality),
		NodeURL:  cmd.NodeURL,
		Seed:     cmd.Seed,
		AppURL:   cmd.AppURL,
		Branch:   cmd.Branch,
		SiteRoot: cleanFolder(cmd.SiteRoot),
		Prefix:   cmd.servedPrefix(),
		Artifact: cmd.Pages == "artifact",
	}
	if len(p.Refs) == 0 {
		remoteHead := strings.TrimPrefix(
			askGit(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"),
			"refs/remotes/origin/",
		)
		p.Refs = []string{cmp.Or(remoteHead, askGit(ctx, "branch", "--show-current"), "main")}
	}
	code, _ := onForge(ctx, "origin")
	data, err := onForge(ctx, cmd.Repo)
	switch {
	case err != nil && cmd.Repo != "origin":
		c.warnf("--repo is not on a forge, so the workflows publish to the repository that they run in")
		data = code
	case err == nil && !strings.EqualFold(data.Name, code.Name):
		p.DataRepo = data.Name
		c.notef(
			"The branch is in another repository: the workflows look for %s on the forge that they run on.",
			data.Name,
		)
	}
	p.SiteURL = cmp.Or(data.PagesURL(), workflows.DefaultSiteURL)
	if cmd.SiteURL != "" { // which may be that of the index, or of its folder
		p.SiteURL = strings.TrimSuffix(strings.TrimSuffix(cmd.SiteURL, index.FileName), "/") + "/"
		p.SiteURL = strings.TrimSuffix(strings.TrimSuffix(p.SiteURL, "/"+p.Prefix+"/"), "/") + "/"
	}
	return p
}

func onForge(ctx context.Context, remoteOrURL string) (forge.Repository, error) {
	if repo, err := forge.ParseRepository(remoteOrURL); err == nil {
		return repo, nil
	}
	return forge.ParseRepository(askGit(ctx, "config", "--get", "remote."+remoteOrURL+".url"))
}

// askGit returns "" outside a clone and without git, where init falls back on defaults.
func askGit(ctx context.Context, args ...string) string {
	out, _ := exec.CommandContext(ctx, "git", args...).Output()
	return strings.TrimSpace(string(out))
}

// adapt fits the project to what its branch holds already, and reports whether that includes an app.
// The workflows are useful without it, so a branch that cannot be read soon is only a warning.
func (cmd *initCmd) adapt(ctx context.Context, c *console, p *workflows.Project) (hasApp bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	o := cmd.options(c, cmd.Repo)
	o.RetryFor = min(o.RetryFor, 2*time.Second)
	held, err := survey(ctx, o)
	if err != nil {
		c.warnf("cannot tell whether %s holds an app: %v", cmd.Branch, err)
	}
	if cmd.SiteURL == "" && held.domain != "" {
		p.SiteURL = "https://" + held.domain + "/"
	}
	switch {
	case cmd.Prefix != "" || held.published && held.prefix == "":
	case held.published:
		p.Prefix = held.prefix
		c.notef("%s has a publication under %s/, which the workflows continue.", cmd.Branch, p.Prefix)
	case held.app:
		p.Prefix = "state"
		c.notef(
			"%s holds an app, so the workflows publish with --prefix %s. Give --prefix to choose another.",
			cmd.Branch,
			p.Prefix,
		)
	}
	return held.app
}

// holdings are what a site has before init.
type holdings struct {
	app       bool
	published bool
	prefix    string
	domain    string
}

var (
	notOfAnApp = regexp.MustCompile(
		`^(\..*|CNAME|README.*|LICENSE.*|publication\.json|efgit.*|bodies/|previews/|(state|seed|processor)-[0-9a-f]{64}\..*)$`,
	)
	domainName = regexp.MustCompile(`^[a-zA-Z0-9.-]+$`)
)

func survey(ctx context.Context, o gitlayout.Options) (held holdings, err error) {
	b, err := gitlayout.Open(ctx, o)
	if err != nil {
		return held, err
	}
	defer b.Close()
	tip, err := b.Tip(ctx)
	if err != nil {
		return held, err
	}
	names, err := tip.List(ctx, "")
	if err != nil {
		return held, err
	}
	held.published = slices.Contains(names, index.FileName)
	for _, name := range names {
		if notOfAnApp.MatchString(name) || name == "index.html" && slices.Contains(names, "efgit-page/") {
			continue
		}
		if dir, isDir := strings.CutSuffix(name, "/"); isDir && !held.published && workflows.IsFolder(dir) {
			inside, err := tip.List(ctx, dir)
			if err != nil {
				return held, err
			}
			if held.published = slices.Contains(inside, index.FileName); held.published {
				held.prefix = dir
				continue
			}
		}
		held.app = true
	}
	if slices.Contains(names, "CNAME") {
		held.domain, err = customDomain(ctx, tip)
	}
	return held, err
}

func customDomain(ctx context.Context, tip *gitlayout.Tip) (string, error) {
	file, err := tip.Open(ctx, "CNAME")
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1<<10))
	return domainName.FindString(strings.Trim(string(text), "\ufeff \t\r\n")), err
}
