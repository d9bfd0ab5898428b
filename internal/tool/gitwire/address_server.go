package gitwire

import (
	"path"
	"strings"
)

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
