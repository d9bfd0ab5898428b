package gitwire

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// forURLs returns the http.NAME and http.URL.NAME settings that apply to any of the URLs, keyed by NAME,
// the closest match last. Git's own --get-urlmatch would give only the last of several extra headers.
func (c gitConfig) forURLs(user string, urls ...*url.URL) (settings gitConfig) {
	byCloseness := map[int]gitConfig{}
	for _, s := range c {
		pattern, name, isHTTP := s.subsection("http")
		closest := -1
		for _, u := range urls {
			closest = max(closest, closeness(pattern, u, user))
		}
		if isHTTP && closest >= 0 {
			byCloseness[closest] = append(byCloseness[closest], setting{name, s.value})
		}
	}
	for _, closest := range slices.Sorted(maps.Keys(byCloseness)) {
		settings = append(settings, byCloseness[closest]...)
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

// cookies returns what a file in Netscape's format, such as git's http.cookieFile, has for a URL.
func (o Options) cookies(file string, u *url.URL) string {
	var cookies []string
	for line := range strings.Lines(readText(file)) {
		fields := strings.Split(strings.TrimPrefix(strings.TrimSpace(line), "#HttpOnly_"), "\t")
		if len(fields) != 7 {
			continue
		}
		domain, subdomains, path := strings.TrimPrefix(fields[0], "."), fields[1] == "TRUE", fields[2]
		secure, name, value := fields[3] == "TRUE", fields[5], fields[6]
		expires, _ := strconv.ParseInt(fields[4], 10, 64) // zero never expires

		host := strings.ToLower(u.Hostname())
		forHost := host == domain || subdomains && strings.HasSuffix(host, "."+domain)
		valid := (expires == 0 || expires > time.Now().Unix()) && (!secure || u.Scheme == "https")
		if forHost && valid && strings.HasPrefix(u.Path+"/", path) {
			o.hideIfToken(value)
			cookies = append(cookies, name+"="+value)
		}
	}
	return strings.Join(cookies, "; ")
}
