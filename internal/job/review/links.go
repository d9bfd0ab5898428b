package review

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/tool/forge"
)

// Links are the addresses that a comment gives.
type Links struct {
	Site *url.URL // where production's index is served; nil for GitHub Pages' default
	App  AppURL
}

// index returns where a preview's index is served, or "" if that is not known.
func (l Links) index(repo string, branch gitlayout.Options, preview string) (string, error) {
	site := l.Site
	if site == nil {
		site = pagesURL(repo, branch)
	}
	if site == nil && strings.Contains(string(l.App), "{index}") {
		const problem = "--app-url has {index}, so give --site-url, the address at which the branch is served"
		return "", format.Refuse(format.Usage, problem)
	}
	if site == nil {
		return "", nil
	}
	folder := url.URL{Scheme: site.Scheme, Host: site.Host, Path: strings.TrimSuffix(site.Path, index.FileName)}
	return folder.JoinPath(layout.PreviewsDir, preview, index.FileName).String(), nil
}

// pagesURL returns where GitHub Pages serves production's index by default, or nil for a repository elsewhere.
func pagesURL(repo string, branch gitlayout.Options) *url.URL {
	r, err := forge.ParseRepository(repo)
	if err != nil || r.PagesURL() == "" {
		return nil
	}
	site, _ := url.Parse(r.PagesURL())                       // a repository's name has nothing that a URL may not
	folders, _ := layout.New(branch.SiteRoot, branch.Prefix) // opening the branch has checked them
	return site.JoinPath(folders.Prefix())
}

// A WebURL is an address that ends up in a comment, so it may hold no password.
type WebURL struct{ URL *url.URL }

// UnmarshalText takes an http or https URL.
func (w *WebURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil {
		return errors.New("it is not an http or https URL without credentials")
	}
	w.URL = u
	return nil
}

// An AppURL is a [WebURL] with placeholders.
type AppURL string

var (
	placeholder  = regexp.MustCompile(`\{[^{}]*\}`)
	placeholders = []string{"{index}", "{pr}", "{name}", "{generation}", "{processor}", "{commit}"}
)

// UnmarshalText refuses a placeholder that it does not know.
func (a *AppURL) UnmarshalText(text []byte) error {
	for _, used := range placeholder.FindAllString(string(text), -1) {
		if !slices.Contains(placeholders, used) {
			return fmt.Errorf("%s is not one of %s", used, strings.Join(placeholders, ", "))
		}
	}
	*a = AppURL(text)
	return new(WebURL).UnmarshalText(placeholder.ReplaceAll(text, []byte("0")))
}

func (a AppURL) fill(indexURL string, p preview.ID, head ledger.Head, commit string) string {
	values := []string{indexURL, fmt.Sprint(p.PR), p.Name, head.Generation, head.Processor, commit}
	return placeholder.ReplaceAllStringFunc(string(a), func(used string) string {
		return url.QueryEscape(values[slices.Index(placeholders, used)])
	})
}
