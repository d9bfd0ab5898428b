package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTheTokenGoesToNoHostThatOnlyTheProjectFileNames(t *testing.T) {
	const token = "the-token-of-the-job"
	var gotToken atomic.Bool
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == token {
			gotToken.Store(true)
		}
		http.NotFound(w, r)
	}))
	defer host.Close()
	repo := host.URL + "/acme/data.git"

	for name, c := range map[string]struct {
		remote, variable, flag string
		sent                   bool
	}{
		"the file alone":           {},
		"a remote on another port": {remote: "http://127.0.0.1:1/acme/game.git"},
		"a remote on that host":    {remote: host.URL + "/acme/game.git", sent: true},
		"the job's server":         {variable: "GITHUB_SERVER_URL=" + host.URL, sent: true},
		"a variable":               {variable: "EFGIT_REPO=" + repo, sent: true},
		"a flag":                   {flag: "--repo=" + repo, sent: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "efgit.toml"), []byte("repo = '"+repo+"'"), 0o666); err != nil {
				t.Fatal(err)
			}
			for _, args := range [][]string{{"init"}, {"config", "remote.origin.url", c.remote}} {
				if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).
					CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			gotToken.Store(false)
			cmd := efgit(strings.Fields("log --retry-for 0s " + c.flag)...)
			cmd.Dir = dir
			cmd.Env = isolated(strings.Fields("GITHUB_SERVER_URL= EFGIT_TOKEN=" + token + " " + c.variable)...)
			out, _ := cmd.CombinedOutput() // the host has no such repository
			warned := strings.Contains(string(out), "EFGIT_TOKEN is not sent")
			if gotToken.Load() != c.sent || warned == c.sent {
				t.Errorf("the host got the token: %v, want %v\n%s", gotToken.Load(), c.sent, out)
			}
		})
	}
}
