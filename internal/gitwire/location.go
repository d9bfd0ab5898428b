package gitwire

import (
	"cmp"
	"context"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/format"
)

// An environment is what a store is opened with.
type environment struct {
	Options
	config      gitConfig
	location    string // as the user gave it: perhaps a remote's name
	tokenOrigin string // the only one that may see Options.Token
}

// locate returns where git would fetch from and push to, given a remote's name, a URL or a path.
func (c gitConfig) locate(ctx context.Context, location string) (reads, writes string) {
	remote := func(key string) string {
		address := cmp.Or(c.all("remote." + location + "." + key)...)
		if address != "" && isPath(address) && !filepath.IsAbs(address) && c.rewrite(address, "insteadof") == "" {
			top, _ := output(
				exec.CommandContext(ctx, "git", "rev-parse", "--show-cdup"),
				"",
			) // empty outside a work tree
			return filepath.Join(strings.TrimSpace(top), address)
		}
		return address
	}
	address := cmp.Or(remote("url"), location)
	reads = cmp.Or(c.rewrite(address, "insteadof"), address)
	if push := remote("pushurl"); push != "" {
		return reads, cmp.Or(c.rewrite(push, "insteadof"), push)
	}
	return reads, cmp.Or(c.rewrite(address, "pushinsteadof"), reads)
}

// rewrite applies the url.BASE.RULE with the longest match, or returns "".
func (c gitConfig) rewrite(address, rule string) (rewritten string) {
	longest := -1
	for _, s := range c {
		base, name, ok := s.subsection("url")
		if rest, matches := strings.CutPrefix(
			address,
			s.value,
		); ok && name == rule && matches &&
			len(s.value) > longest {
			rewritten, longest = base+rest, len(s.value)
		}
	}
	return rewritten
}

// isPath follows git: an address is a path unless a colon comes before its first slash.
func isPath(address string) bool {
	before, _, hasColon := strings.Cut(address, ":")
	return !hasColon || strings.Contains(before, "/") || filepath.VolumeName(address) != ""
}

func (env environment) open(address string) (store, error) {
	if isPath(address) {
		return openLocal(expandHome(address), env.Options)
	}
	if !strings.Contains(address, "://") {
		return env.remote(newSCP(address, env))
	}
	// An address may hold a password, so no message quotes one that is not understood.
	u, err := url.Parse(address)
	if err != nil || u.RawQuery != "" || u.Fragment != "" || u.Scheme != "file" && u.Hostname() == "" {
		return nil, format.Refuse(format.Usage, "the repository's URL is not valid").
			Suggest("Write it as https://HOST/PATH or ssh://USER@HOST/PATH, with no query. Percent-encode a password, or give it in EFGIT_TOKEN.")
	}
	env.hideUserinfo(u.User)
	switch u.Scheme {
	case "file":
		if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
			u.Path = drive
		}
		return openLocal(u.Path, env.Options)
	case "http", "https":
		return env.remote(newHTTP(u, env))
	case "ssh", "git+ssh", "ssh+git":
		path := u.Path
		if strings.HasPrefix(path, "/~") {
			path = path[1:]
		}
		return env.remote(newSSH(u.User.Username(), u.Hostname(), u.Port(), path, env))
	}
	return nil, format.Refuse(format.Usage, "efgit cannot reach a repository over %s://", u.Scheme).
		Suggest("Use https://, ssh:// or a path.")
}

// origin returns a URL's scheme, host and port in one spelling.
func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// httpOrigin returns the origin of an HTTP(S) address, or "".
func httpOrigin(address string) string {
	if u, err := url.Parse(address); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return origin(u)
	}
	return ""
}
