package review

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/forge"
)

// indexURL returns where the preview's index is served, or "" if that is not known. repo is the first one's URL.
func (j Job) indexURL(repo string) (string, error) {
	site := cmp.Or(j.SiteURL, j.pagesURL(repo))
	if site == nil && strings.Contains(string(j.AppURL), "{index}") {
		const problem = "--app-url has {index}, so give --site-url, the address at which the branch is served"
		return "", format.Refuse(format.Usage, problem)
	}
	if site == nil {
		return "", nil
	}
	folder := url.URL{Scheme: site.Scheme, Host: site.Host, Path: strings.TrimSuffix(site.Path, index.FileName)}
	return folder.JoinPath(layout.PreviewsDir, j.Preview.Name, index.FileName).String(), nil
}

// pagesURL returns where GitHub Pages serves production's index by default, or nil for a repository elsewhere.
func (j Job) pagesURL(repo string) *url.URL {
	r, err := forge.ParseRepository(repo)
	if err != nil || r.PagesURL() == "" {
		return nil
	}
	// A repository's name has nothing that a URL may not, and opening the branch has checked the folders.
	site, _ := url.Parse(r.PagesURL())
	folders, _ := layout.New(j.Repos[0].SiteRoot, j.Repos[0].Prefix)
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

// appLink returns the app's address with its placeholders filled in, or "".
func (r *run) appLink() string {
	commit := r.Repos[0].SourceCommit
	// A job's own commit is a trial merge, which the pull request does not show.
	if pull, ok := forge.CurrentJob().PullRequest(); ok && pull.Number == r.Preview.PR {
		commit = cmp.Or(pull.Head.SHA, commit)
	}
	values := []string{r.URL, fmt.Sprint(r.Preview.PR), r.Preview.Name, r.head.Generation, r.head.Processor, commit}
	return placeholder.ReplaceAllStringFunc(string(r.AppURL), func(used string) string {
		return url.QueryEscape(values[slices.Index(placeholders, used)])
	})
}
