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
	git, err := findGit()
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotImplemented)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	partial := fmt.Sprint(!s.NoFilter)
	args := []string{
		"-c", "http.receivepack=true",
		"-c", "receive.fsckObjects=true",
		"-c", "receive.autogc=false",
		"-c", "uploadpack.allowFilter=" + partial,
		"-c", "uploadpack.allowAnySHA1InWant=" + partial,
		"http-backend",
	}
	env := []string{
		"GIT_PROJECT_ROOT=" + s.Root,
		"GIT_HTTP_EXPORT_ALL=1",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
	}
	(&cgi.Handler{Path: git, Dir: s.Root, Args: args, Env: env, Stderr: io.Discard, Logger: quiet}).ServeHTTP(w, r)
}

// findGit looks only once, so that a test may then take git off PATH.
var findGit = sync.OnceValues(func() (string, error) { return exec.LookPath("git") })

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
