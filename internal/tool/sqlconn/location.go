package sqlconn

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Memory is the path of an empty database that is not a file.
const Memory = ":memory:"

// A Location is a file or a server.
type Location struct {
	Path   string // empty for a server
	server *url.URL
	token  string
}

// String names the location without its token.
func (l Location) String() string {
	if l.Path != "" {
		return l.Path
	}
	return l.server.String()
}

// A scheme has two letters at least, since one is a Windows drive.
var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:`)

// Parse reads a URL as @libsql/client does, or a bare path. Its errors quote
// nothing that could be a token.
func Parse(text string) (Location, error) {
	if shown, _, _ := strings.Cut(text, "?"); strings.Contains(shown, "authToken=") {
		return Location{}, errors.New("its authToken does not follow a ?")
	}
	if !hasScheme.MatchString(text) || isFileWithAColon(text) {
		if text == "" || strings.Contains(text, "authToken=") {
			return Location{}, errors.New("it is neither a path nor a URL with a scheme such as libsql://")
		}
		return Location{Path: text}, nil
	}
	u, err := url.Parse(text)
	if err != nil {
		return Location{}, errors.New("it is not a valid URL")
	}
	query, err := parameters(u)
	if err != nil {
		return Location{}, err
	}
	if u.Scheme == "file" {
		return fileLocation(u)
	}
	scheme, err := serverScheme(u, query.Get("tls"))
	return Location{server: &url.URL{Scheme: scheme, Host: u.Host, Path: u.Path}, token: query.Get("authToken")}, err
}

// isFileWithAColon reports whether text, which begins as a URL does, names a file such as backup-12:00.db.
func isFileWithAColon(text string) bool {
	_, err := os.Lstat(text)
	return err == nil && !strings.HasPrefix(strings.ToLower(text), "file:")
}

func parameters(u *url.URL) (url.Values, error) {
	query, err := url.ParseQuery(u.RawQuery)
	switch tls := query.Get("tls"); {
	case err != nil:
		return nil, errors.New("its query is malformed")
	case u.Fragment != "":
		return nil, errors.New("it has a fragment; write # as %23")
	case u.User != nil:
		return nil, errors.New("it has a user or a password; give a token as ?authToken=")
	case query.Has("tls") && tls != "0" && tls != "1":
		return nil, errors.New("its tls is neither 0 nor 1")
	}
	for key := range query {
		if key != "authToken" && key != "tls" {
			return nil, fmt.Errorf("it has the parameter %.12q, and only authToken and tls are known", key)
		}
	}
	return query, nil
}

func fileLocation(u *url.URL) (Location, error) {
	if u.Host != "" && u.Host != "localhost" {
		return Location{}, fmt.Errorf("it names the host %q; write file:relative.db or file:///absolute.db", u.Host)
	}
	relative, err := url.PathUnescape(u.Opaque)
	path := relative + u.Path
	if err != nil || path == "" {
		return Location{}, errors.New("it has no valid path")
	}
	if drive := strings.TrimPrefix(path, "/"); strings.HasSuffix(filepath.VolumeName(drive), ":") {
		path = drive
	}
	return Location{Path: path}, nil
}

func serverScheme(u *url.URL, tls string) (string, error) {
	scheme := u.Scheme
	switch scheme {
	case "libsql":
		scheme = "https"
		if tls == "0" {
			scheme = "http"
		}
		if tls == "0" && u.Port() == "" {
			return "", errors.New("libsql: with tls=0 needs a port")
		}
	case "https", "wss", "http", "ws":
		secure := scheme == "https" || scheme == "wss"
		if tls != "" && secure != (tls == "1") {
			return "", fmt.Errorf("%s: contradicts tls=%s", scheme, tls)
		}
	default:
		return "", fmt.Errorf("its scheme %.12q is not file, libsql, https, http, wss or ws", scheme)
	}
	if u.Host == "" {
		return "", errors.New("it has no host")
	}
	return scheme, nil
}
