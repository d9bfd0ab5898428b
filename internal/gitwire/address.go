package gitwire

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/efgit/efgit/format"
)

var (
	// helperAddress is TRANSPORT::ADDRESS, and schemeAddress any URL.
	helperAddress = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9+.-]*)::`)
	schemeAddress = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9+.-]*)://([^/]*)(.*)$`)
	// scpAddress is HOST:PATH, where a host in brackets may hold colons.
	scpAddress = regexp.MustCompile(`^([^:\[]*\[[^\]]*\]|[^:]*):(.*)$`)
)

// isPath follows git: an address is a path unless a colon comes before its first slash.
func isPath(address string) bool {
	before, _, hasColon := strings.Cut(address, ":")
	return !hasColon || strings.Contains(before, "/") || filepath.VolumeName(address) != ""
}

// open reads every form of address in git's manual. An address may hold a
// password, so no message quotes one that is not understood.
func (env environment) open(ctx context.Context, address string) (store, error) {
	if isPath(address) {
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
		u, err := url.Parse(address)
		if err != nil || u.RawQuery != "" || u.Fragment != "" || u.Hostname() == "" {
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

func invalidURL() error {
	return format.Refuse(format.Usage, "the repository's URL is not valid").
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

// A server is the address of a repository over SSH or git's own protocol.
type server struct{ user, host, port, path string }

// parseServer reads [USER@]HOST[:PORT], where brackets may enclose the host or all of it.
func (env environment) parseServer(authority, file string) server {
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
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	if password != "" {
		env.Secret(password) // neither protocol sends one
	}
	s.user = user
	return s
}

func (s server) key() string { return serverKey(s.host, s.port, s.path) }

// serverKey is equal for the spellings of one repository on a server, whatever their user and scheme.
func serverKey(host, port, file string) string {
	switch port {
	case "22", "80", "443", daemonPort:
		port = ""
	}
	file = strings.TrimSuffix(path.Clean("/"+file), ".git")
	return strings.ToLower(host) + ":" + port + path.Clean(file)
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
