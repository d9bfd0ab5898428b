package gitwire

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/efgit/efgit/internal/tool/refusal"
)

var (
	// helperAddress is TRANSPORT::ADDRESS, and schemeAddress any URL.
	helperAddress = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9+.-]*)::`)
	schemeAddress = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9+.-]*)://([^/]*)(.*)$`)
	// scpAddress is HOST:PATH, where a host in brackets may hold colons.
	scpAddress = regexp.MustCompile(`^([^:\[]*\[[^\]]*\]|[^:]*):(.*)$`)
)

// IsPath follows git: an address is a path unless a colon comes before its first slash.
func IsPath(address string) bool {
	before, _, hasColon := strings.Cut(address, ":")
	return !hasColon || strings.Contains(before, "/") || filepath.VolumeName(address) != ""
}

// open reads every form of address in git's manual. An address may hold a
// password, so no message quotes one that is not understood.
func (env environment) open(ctx context.Context, address string) (store, error) {
	if IsPath(address) {
		return env.openPath(ctx, expandHome(address))
	}
	if parts := helperAddress.FindStringSubmatch(address); parts != nil {
		return env.openHelper(ctx, parts[1], address)
	}
	parts := schemeAddress.FindStringSubmatch(address)
	if parts == nil {
		scp := scpAddress.FindStringSubmatch(address)
		if scp == nil {
			return nil, invalidURL()
		}
		return env.remote(env.newSSH(env.parseServer(scp[1], scp[2])))
	}
	scheme, authority, file := strings.ToLower(parts[1]), unescape(parts[2]), unescape(parts[3])
	switch scheme {
	case "http", "https":
		u, ok := parseHTTP(address)
		if !ok {
			return nil, invalidURL()
		}
		return env.remote(env.newHTTP(ctx, u))
	case "ssh", "git+ssh", "ssh+git":
		return env.remote(env.newSSH(env.parseServer(authority, file)))
	case "git":
		if env.hasGitProxy() {
			return env.openRelay(ctx, address)
		}
		return env.remote(env.newDaemon(env.parseServer(authority, file)))
	case "file":
		if onDrive := strings.TrimPrefix(authority+file, "/"); filepath.VolumeName(onDrive) != "" {
			file = onDrive
		}
		return env.openPath(ctx, file)
	}
	return env.openHelper(ctx, parts[1], address)
}

// parseHTTP reads an HTTP(S) address. Unlike net/url, git takes a password whose signs are not percent-encoded.
func parseHTTP(address string) (*url.URL, bool) {
	parts := schemeAddress.FindStringSubmatch(address)
	if parts == nil {
		return nil, false
	}
	scheme, authority, file := parts[1], parts[2], parts[3]
	at := strings.LastIndexByte(authority, '@')
	u, err := url.Parse(scheme + "://" + authority[at+1:] + file)
	if err != nil || u.RawQuery != "" || u.Fragment != "" || u.Hostname() == "" {
		return nil, false
	}
	user, password, hasPassword := strings.Cut(authority[:max(at, 0)], ":")
	if hasPassword {
		u.User = url.UserPassword(unescape(user), unescape(password))
	} else if user != "" {
		u.User = url.User(unescape(user))
	}
	return u, u.Scheme == "http" || u.Scheme == "https"
}

func invalidURL() error {
	return refusal.New(refusal.Usage, "the repository's URL is not valid").
		Suggest("Write it as https://HOST/PATH or ssh://USER@HOST/PATH, with no query. " +
			"Percent-encode a password, or give it in EFGIT_TOKEN.")
}

var percentCode = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape decodes as git does, which leaves a stray percent sign alone.
func unescape(text string) string {
	return percentCode.ReplaceAllStringFunc(text, func(code string) string {
		decoded, _ := url.PathUnescape(code) // the pattern allows only valid codes
		return decoded
	})
}

// origin returns a URL's scheme, host and port in one spelling.
func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// httpOrigin returns the origin of an HTTP(S) address, or "".
func httpOrigin(address string) string {
	if u, ok := parseHTTP(address); ok {
		return origin(u)
	}
	return ""
}
