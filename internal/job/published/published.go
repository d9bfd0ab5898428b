// Package published opens a publication for the jobs that read one, wherever it is:
// on a branch, in a directory or on a host. It also finds the generation that a name stands for.
package published

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/verify"
)

// A Location says where production and its previews are: at URL, or else in Dir, or else on Branch.
type Location struct {
	URL string
	Dir string
	// Branch also has the limits, and the prefix and the site root within Dir.
	Branch  gitlayout.Options
	Fetcher verify.Fetcher
}

// A Publication is an opened location.
type Publication struct {
	Name   string // for people; it holds no secret
	Limits format.Limits
	Branch *gitlayout.Branch // nil for a directory or a URL
	Tip    *gitlayout.Tip

	location Location
	folders  layout.Layout // within Dir
}

// Open opens a publication, which the caller closes.
func (l Location) Open(ctx context.Context) (*Publication, error) {
	p := &Publication{Limits: l.Branch.Limits, location: l}
	switch {
	case l.URL != "":
		if !verify.IsURL(l.URL) {
			return nil, format.Refuse(format.Usage, "--url needs an http or https URL; for a directory use --dir")
		}
		p.Name = verify.Printable(l.URL)
		return p, nil
	case l.Dir != "":
		folders, err := layout.New(l.Branch.SiteRoot, l.Branch.Prefix)
		if err != nil {
			return nil, err
		}
		p.Name, p.folders = l.Dir, folders
		return p, nil
	}
	branch, err := gitlayout.Open(ctx, l.Branch)
	if err != nil {
		return nil, err
	}
	p.Name, p.Branch = branch.String(), branch
	p.Tip, err = branch.Tip(ctx)
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close frees a branch's connections and temporary files.
func (p *Publication) Close() {
	if p.Branch != nil {
		_ = p.Branch.Close() // nothing was written, so nothing can be lost
	}
}

// IsServed reports whether the publication is read over HTTP.
func (p *Publication) IsServed() bool { return p.location.URL != "" }

// Site returns a preview's site, or production's for "".
func (p *Publication) Site(preview string) (verify.Site, error) {
	if preview != "" {
		if err := layout.CheckPreviewName(preview); err != nil {
			return nil, err
		}
	}
	switch {
	case p.Tip != nil:
		return p.Tip.Site(preview), nil
	case p.IsServed():
		return p.location.Fetcher.Site(p.location.URL, preview)
	}
	return verify.Dir(p.location.Dir, p.folders.Dir(preview)), nil
}

// At returns the publication as it was at one of its branch's commits. It lasts until p is closed.
func (p *Publication) At(ctx context.Context, commit string) (*Publication, error) {
	if p.Branch == nil {
		return nil, format.Refuse(format.Usage, "a commit needs --repo: only a branch has a history")
	}
	tip, err := p.Tip.Ancestor(ctx, commit)
	if err != nil {
		return nil, err
	}
	earlier := *p
	earlier.Tip = tip
	return &earlier, nil
}
