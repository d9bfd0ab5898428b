// Package githost serves git repositories on loopback, for tests: a Server runs
// the real git http-backend and can misbehave on demand, and StartGitea runs a real forge.
package githost

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// A Server is an http.Handler for the bare repositories under Root. Set its fields before it serves.
type Server struct {
	Root     string
	Token    string  // if set, the password that every request needs
	NoFilter bool    // refuse partial fetches, as git does by default
	Version0 bool    // ignore a client's wish for protocol version 2
	Faults   *Faults // nil for none

	Requests, Down, Up atomic.Int64 // Down and Up count the bytes of bodies
}

// Start serves on loopback. A repository's URL is the result's URL, a slash, and its path under Root.
func (s *Server) Start() *httptest.Server { return httptest.NewServer(s) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	if _, password, _ := r.BasicAuth(); s.Token != "" && (password != s.Token || len(r.Header["Authorization"]) != 1) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "bad credentials", http.StatusUnauthorized)
		return
	}
	if s.Version0 {
		r.Header.Del("Git-Protocol")
	}
	// CGI needs the length, which git leaves out of a large request.
	// A client that was killed sends less than it promised.
	body, _ := io.ReadAll(r.Body)
	s.Up.Add(int64(len(body)))
	if s.Faults == nil || !s.Faults.strike(w, r, body, s.backend) {
		s.backend(counter{w, &s.Down}, r, body)
	}
}

func (s *Server) backend(w http.ResponseWriter, r *http.Request, body []byte) {
	program, err := findBackend()
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotImplemented)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	env := []string{
		"GIT_PROJECT_ROOT=" + s.Root,
		"GIT_HTTP_EXPORT_ALL=1",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"PATH=" + filepath.Dir(program) + string(filepath.ListSeparator) + os.Getenv("PATH"), // as git would set it
		"GIT_CONFIG_PARAMETERS=" + fmt.Sprintf(settings, !s.NoFilter),
	}
	(&cgi.Handler{Path: program, Dir: s.Root, Env: env, Stderr: io.Discard, Logger: quiet}).ServeHTTP(w, r)
}

// settings are in the form in which git passes those of -c to its subcommands.
const settings = `'http.receivepack=true' 'receive.fsckObjects=true' 'receive.autogc=false' ` +
	`'uploadpack.allowFilter=%[1]t' 'uploadpack.allowAnySHA1InWant=%[1]t'`

// findBackend looks only once, so that a test may then take git off PATH.
var findBackend = sync.OnceValues(func() (string, error) {
	programs, err := exec.Command("git", "--exec-path").Output()
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(strings.TrimSpace(string(programs)), "git-http-backend"))
})

var quiet = log.New(io.Discard, "", 0)

// A counter passes on a reply as it is written, and counts it.
type counter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (c counter) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.ResponseWriter.Write(p)
}
