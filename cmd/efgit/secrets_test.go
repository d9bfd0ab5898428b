//go:build unix

package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

// spyOn returns a PATH that holds only wrappers, which log their arguments. Efgit can run nothing else.
func spyOn(t *testing.T, log string, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		program, err := exec.LookPath(name)
		noError(t, err)
		wrapper := fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>'%s'\nexec '%s' \"$@\"\n", name, log, program)
		noError(t, os.WriteFile(filepath.Join(dir, name), []byte(wrapper), 0o777))
	}
	return "PATH=" + dir
}

func TestNoSecretShowsInOutputCommitsOrArguments(t *testing.T) {
	t.Parallel()
	const token, databaseToken = "s3cret-of-the-git-host-0123456789", "s3cret-of-the-database-0123456789"
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	repo, dir := newSiteRepo(t), t.TempDir()
	sample := testrepos.Sample{Path: filepath.Join(dir, "game.db")}
	database := httptest.NewServer(&testrepos.LibSQL{Path: sample.Path, Token: databaseToken})
	defer database.Close()

	// Under /STATUS/ the host fails, and repeats the credential in each of its forms.
	git := &githost.Server{Root: filepath.Dir(repo), Token: token}
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var status int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d/", &status); err != nil || r.Header.Get("Authorization") == "" {
			git.ServeHTTP(w, r)
			return
		}
		_, password, _ := r.BasicAuth()
		http.Error(w, "you sent "+password+" as "+r.Header.Get("Authorization"), status)
	}))
	defer host.Close()
	withPassword := strings.Replace(host.URL, "://", "://x-access-token:"+token+"@", 1)
	store := filepath.Join(dir, "credentials")
	arguments := filepath.Join(dir, "arguments")
	key, _ := newSSHKey(t)
	path := spyOn(t, arguments, "git", "ssh-keygen")
	signing := []string{"commit.gpgSign", "true", "gpg.format", "ssh", "user.signingKey", key}

	var seen strings.Builder
	for i, way := range []struct {
		base          string
		env, settings []string
	}{
		{base: host.URL, env: []string{"EFGIT_TOKEN=" + token}},
		{base: host.URL, env: []string{"GITHUB_TOKEN=" + token, "GITHUB_SERVER_URL=" + host.URL}},
		{base: withPassword},
		{base: "site:", settings: []string{"url." + withPassword + ".insteadOf", "site:"}},
		{base: host.URL, settings: []string{"http." + host.URL + "/.extraheader", "AUTHORIZATION: basic " + basic}},
		{base: host.URL, settings: []string{"credential.helper", "store --file " + store}},
	} {
		run := func(wantCode int, args ...string) {
			noError(t, os.WriteFile(store, []byte(withPassword+"\n"), 0o600))
			cmd := efgit(args...)
			cmd.Env = append(append(cmd.Env, way.env...), gitSettings(append(way.settings, signing...)...)...)
			cmd.Env = append(cmd.Env, path, "DB="+database.URL+"?authToken="+databaseToken)
			out, _ := cmd.CombinedOutput()
			seen.Write(out)
			if cmd.ProcessState.ExitCode() != wantCode {
				t.Errorf("%v: exit code %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), wantCode, out)
			}
		}
		_, err := sample.Advance(1)
		noError(t, err)
		run(exitDone, "publish", "--repo", way.base+"/site.git", "--json")
		run(exitDone, "status", "--repo", way.base+"/site.git")
		run(exitUsage, "log", way.base+"/site.git")
		statuses := []string{"401", "403", "404", "500"}
		for _, status := range needs.Size([]string{statuses[i%len(statuses)]}, statuses) {
			run(exitFailed, "publish", "--repo", way.base+"/"+status+"/site.git", "--json", "--retry-for", "0s")
		}
	}
	spied, err := os.ReadFile(arguments)
	noError(t, err)
	for where, c := range map[string]struct{ text, proof string }{
		"the output":    {seen.String(), "you sent *** as Basic ***"},
		"the arguments": {string(spied), "git credential fill"},
		"the objects":   {gitIn(t, repo, "cat-file", "--batch-all-objects", "--batch"), "BEGIN SSH SIGNATURE"},
	} {
		if !strings.Contains(c.text, c.proof) {
			t.Errorf("the search missed part of %s: no %q", where, c.proof)
		}
		for line := range strings.Lines(c.text) {
			if strings.Contains(line, "s3cret") || strings.Contains(line, basic) {
				t.Errorf("a secret is in %s: %s", where, line)
			}
		}
	}
}
