package gitwire

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"path"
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

// splitAddress reads every form of address in git's manual but a path. The scheme of
// TRANSPORT::ADDRESS keeps its colons, and that of an address that is not understood is "".
func splitAddress(address string) (scheme, authority, file string) {
	if helper := helperAddress.FindString(address); helper != "" {
		return helper, "", ""
	}
	if parts := schemeAddress.FindStringSubmatch(address); parts != nil {
		scheme = strings.ToLower(parts[1])
		if scheme == "git+ssh" || scheme == "ssh+git" {
			scheme = "ssh"
		}
		return scheme, unescape(parts[2]), unescape(parts[3])
	}
	if parts := scpAddress.FindStringSubmatch(address); parts != nil {
		return "ssh", parts[1], parts[2]
	}
	return "", "", ""
}

// open opens any address. It may hold a password, so no message quotes one that is not understood.
func (env environment) open(ctx context.Context, address string) (store, error) {
	if IsPath(address) {
		return env.openPath(ctx, expandHome(address))
	}
	scheme, authority, file := splitAddress(address)
	switch scheme {
	case "":
		return nil, invalidURL()
	case "http", "https":
		return env.openHTTP(ctx, address)
	case "ssh":
		return env.openSSH(parseServer(authority, file))
	case "git":
		if cmp.Or(os.Getenv("GIT_PROXY_COMMAND"), env.config.get("core.gitproxy")) != "" {
			return env.openRelay(ctx, address)
		}
		return env.openDaemon(parseServer(authority, file))
	case "file":
		if onDrive := strings.TrimPrefix(authority+file, "/"); filepath.VolumeName(onDrive) != "" {
			file = onDrive
		}
		return env.openPath(ctx, file)
	}
	return env.openHelper(ctx, address)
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

// A server is the address of a repository on a host. Neither SSH nor git's own protocol sends the password.
type server struct{ user, password, host, port, path string }

// parseServer reads [USER@]HOST[:PORT], where brackets may enclose the host or all of it.
func parseServer(authority, file string) server {
	s := server{path: file}
	if strings.HasPrefix(file, "/~") {
		s.path = file[1:]
	}
	authority, s.port, _ = strings.Cut(authority, "]:")
	authority = strings.NewReplacer("[", "", "]", "").Replace(authority)
	at := strings.LastIndexByte(authority, '@')
	s.host = authority[at+1:]
	if strings.Count(s.host, ":") == 1 {
		s.host, s.port, _ = strings.Cut(s.host, ":")
	}
	s.user, s.password, _ = strings.Cut(authority[:max(at, 0)], ":")
	return s
}

func (s server) hostAndPort() string {
	return strings.TrimSuffix(net.JoinHostPort(s.host, s.port), ":")
}

// key is equal for the spellings of one repository, whatever their user and scheme.
func (s server) key() string {
	switch s.port {
	case "22", "80", "443", daemonPort:
		s.port = ""
	}
	file := strings.TrimSuffix(path.Clean("/"+s.path), ".git")
	return strings.ToLower(s.host) + ":" + s.port + path.Clean(file)
}

// webOrigin returns the origin of an HTTP(S) address, or the HTTPS origin of an SSH address's host, or "".
func webOrigin(address string) string {
	if scheme, authority, _ := splitAddress(address); scheme == "ssh" && authority != "" && !IsPath(address) {
		return origin(&url.URL{Scheme: "https", Host: parseServer(authority, "").host})
	}
	return httpOrigin(address)
}
