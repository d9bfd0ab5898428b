package gitwire

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
)

// forURLs returns the http.NAME and http.URL.NAME settings that apply to any of the URLs, keyed by NAME,
// the closest match last. Git's own --get-urlmatch would give only the last of several extra headers.
func (c gitConfig) forURLs(user string, urls ...*url.URL) gitConfig {
	type match struct {
		setting
		closeness int
	}
	var matches []match
	for _, s := range c {
		pattern, name, isHTTP := s.subsection("http")
		if !isHTTP {
			continue
		}
		closest := -1
		for _, u := range urls {
			closest = max(closest, closeness(pattern, u, user))
		}
		if closest >= 0 {
			matches = append(matches, match{setting{name, s.value}, closest})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.closeness - b.closeness })
	var settings gitConfig
	for _, m := range matches {
		settings = append(settings, m.setting)
	}
	return settings
}

// closeness is negative if the pattern does not match, and otherwise grows with the length of what it names.
func closeness(pattern string, u *url.URL, user string) int {
	if pattern == "" {
		return 0
	}
	p, err := url.Parse(pattern)
	if err != nil || p.User != nil && p.User.Username() != user {
		return -1
	}
	// A star stands for one label, as it does for one element of a path.
	labels := strings.NewReplacer(".", "/")
	hostMatches, _ := path.Match(labels.Replace(origin(p)), labels.Replace(origin(u)))
	folder := strings.TrimSuffix(p.Path, "/") + "/"
	if !hostMatches || !strings.HasPrefix(u.Path+"/", folder) {
		return -1
	}
	return len(p.Hostname())<<16 + len(folder)<<1 + min(len(p.User.Username()), 1)
}

// headers returns those of every request to a URL. It keeps only the last Authorization, since hosts refuse two.
func (env environment) headers(ctx context.Context, u *url.URL, settings gitConfig) http.Header {
	// Some hosts serve the protocol only to an agent whose name starts with "git/".
	agent := cmp.Or(os.Getenv("GIT_HTTP_USER_AGENT"), settings.get("useragent"), "git/efgit")
	header := http.Header{"User-Agent": {agent}, "Pragma": {"no-cache"}}
	if cookies := env.cookies(configuredPath(ctx, settings.get("cookiefile")), u); cookies != "" {
		header.Set("Cookie", cookies)
	}
	for _, line := range settings.list("extraheader") {
		name, value, ok := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch {
		case !ok:
		case strings.EqualFold(name, "Authorization"):
			env.hideAuthorization(value)
			header.Set(name, value)
		default:
			env.hideIfToken(value)
			header.Add(name, value)
		}
	}
	return header
}
