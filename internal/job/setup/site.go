package setup

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/layout"
)

// fitToSite fits the project to what its branch holds already, and reports whether that includes an app.
// The workflows are useful without this, so a branch that cannot be read soon is only a warning.
func (j Job) fitToSite(ctx context.Context, p *Project) (hasApp bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	o := j.Site
	o.RetryFor = min(o.RetryFor, 2*time.Second)
	s, err := survey(ctx, o)
	if err != nil {
		j.warnf("cannot tell whether %s holds an app: %v", p.Branch, err)
	}
	if j.chosenSite(p.Prefix) == "" && s.domain != "" {
		p.SiteURL = "https://" + s.domain + "/"
	}
	switch {
	case j.Site.Prefix != "": // the user has chosen
	case s.published && s.prefix == "": // the publication stays at the root
	case s.published:
		p.Prefix = s.prefix
		j.notef("%s has a publication under %s/, which the workflows continue.", p.Branch, p.Prefix)
	case s.app:
		p.Prefix = "state"
		const note = "%s holds an app, so the workflows publish with --prefix %s. Give --prefix to choose another."
		j.notef(note, p.Branch, p.Prefix)
	}
	if s.jekyll && !p.Artifact && layout.HiddenByJekyll(p.Prefix) {
		const warning = "%s has no .nojekyll, so Pages runs Jekyll, which leaves out %s/. Add that file, or give another --prefix."
		j.warnf(warning, p.Branch, p.Prefix)
	}
	return s.app
}

// A site is what the served folder holds before init.
type site struct {
	app       bool
	jekyll    bool // it has files, and no .nojekyll
	published bool
	prefix    string // of the publication
	domain    string
}

func survey(ctx context.Context, o gitlayout.Options) (s site, err error) {
	publication, err := published.Location{Branch: o}.Open(ctx)
	if err != nil {
		return s, err
	}
	defer publication.Close()
	tip := publication.Tip
	names, err := tip.List(ctx, "")
	if err != nil {
		return s, err
	}
	s.jekyll = len(names) > 0 && !slices.Contains(names, ".nojekyll")
	s.published = slices.Contains(names, index.FileName)
	notOfAnApp := regexp.MustCompile(`^(\..*|CNAME|README.*|LICENSE.*|publication\.json|efgit.*|bodies/|previews/|` +
		`(state|seed|processor)-[0-9a-f]{64}\..*)$`)
	hasPage := slices.Contains(names, layout.PageDir+"/")
	for _, name := range names {
		if notOfAnApp.MatchString(name) || name == layout.PageName && hasPage {
			continue
		}
		if dir, isDir := strings.CutSuffix(name, "/"); isDir && !s.published && matches(folderShape, dir) {
			inside, err := tip.List(ctx, dir)
			if err != nil {
				return s, err
			}
			if slices.Contains(inside, index.FileName) {
				s.published, s.prefix = true, dir
				continue
			}
		}
		s.app = true
	}
	if !slices.Contains(names, "CNAME") {
		return s, nil
	}
	file, err := tip.Open(ctx, "CNAME")
	if err != nil {
		return s, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1<<10))
	s.domain = regexp.MustCompile(`^[a-zA-Z0-9.-]+$`).FindString(strings.Trim(string(text), "\ufeff \t\r\n"))
	return s, err
}
