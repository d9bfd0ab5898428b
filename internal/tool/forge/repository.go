// Package forge speaks the part of the REST API that GitHub, GitHub Enterprise,
// Gitea and Forgejo share: a pull request's state, its comments, and GitHub's
// releases, caches and artifacts. It also reads what their job runners put in the environment.
//
// It does without go-github and Gitea's SDK. By default both follow a redirect to another origin with
// the token, and take a redirected edit that changed nothing for a success. Most of this package is such rules.
package forge

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Repository is a repository on a forge.
type Repository struct {
	Server string // the forge's web address, such as https://github.com; Gitea's may have a path
	Name   string // owner/name
}

var (
	scpLike        = regexp.MustCompile(`^(?:[^/@:]+@)?([^/@:]{2,}):/?([^/].*)$`)
	repositoryPath = regexp.MustCompile(`^((?:/[\w-][\w.-]*)*)/([\w-][\w.-]*/\.?[\w-][\w.-]*)$`)
	ownerAndName   = regexp.MustCompile(`^[\w-][\w.-]*/\.?[\w-][\w.-]*$`)
	hostName       = regexp.MustCompile(`^(?:[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::\d+)?$`)
)

// ParseRepository reads a repository's web or clone URL, and drops any
// credentials in it. An SSH address stands for HTTPS on the same host.
func ParseRepository(location string) (Repository, error) {
	u, err := url.Parse(scpLike.ReplaceAllString(location, "ssh://$1/$2"))
	if err != nil {
		return Repository{}, errNotRepository
	}
	if slices.Contains([]string{"ssh", "git+ssh", "ssh+git"}, u.Scheme) {
		u.Scheme, u.Host = "https", strings.TrimSuffix(u.Host, ":"+u.Port())
	}
	parts := repositoryPath.FindStringSubmatch(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git"))
	isWeb := u.Scheme == "https" || u.Scheme == "http"
	if !isWeb || !hostName.MatchString(strings.ToLower(u.Host)) || parts == nil {
		return Repository{}, errNotRepository
	}
	return Repository{origin(u) + parts[1], parts[2]}, nil
}

// errNotRepository does not quote the location, which may hold a password.
var errNotRepository = errors.New("not a repository's URL, such as " + gitHub + "/owner/name")

// IsName reports whether text has the form owner/name.
func IsName(text string) bool { return ownerAndName.MatchString(text) }

// String returns the repository's web address.
func (r Repository) String() string {
	return r.Server + "/" + r.Name
}

// CommitURL returns the web address of a commit.
func (r Repository) CommitURL(commit string) string {
	return r.String() + "/commit/" + url.PathEscape(commit)
}

// PagesURL returns the folder at which GitHub Pages serves the repository
// unless it has a custom domain, or "" for a repository elsewhere.
func (r Repository) PagesURL() string {
	if r.Server != gitHub {
		return ""
	}
	owner, name, _ := strings.Cut(r.Name, "/")
	host := strings.ToLower(owner) + ".github.io"
	if strings.EqualFold(name, host) {
		return "https://" + host + "/"
	}
	return "https://" + host + "/" + name + "/"
}

// On reports whether the repository is on the forge at an address: the same scheme, host, port and path.
func (r Repository) On(server string) bool {
	u, err := url.Parse(server)
	return err == nil && r.Server == origin(u)+u.Path
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func origin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
}
