package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

// An hourlyJob publishes a sample's next hour each time that it runs.
type hourlyJob struct {
	t      *testing.T
	sample testrepos.Sample
	env    []string
}

type jobResult struct{ Outcome, Reason, Message, Fix, Commit, stderr string }

func newHourlyJob(t *testing.T, env ...string) hourlyJob {
	return hourlyJob{t, testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db")}, env}
}

func (j hourlyJob) run(repo string, env ...string) (r jobResult) {
	j.t.Helper()
	_, err := j.sample.Advance(1)
	noError(j.t, err)
	cmd := efgit("publish", "--db", j.sample.Path, "--repo", repo, "--json", "--retry-for", "30s")
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(append(cmd.Env, j.env...), env...), &stderr
	out, _ := cmd.Output() // the outcome says more than the exit code
	if err := json.Unmarshal(out, &r); err != nil {
		j.t.Fatalf("%v\n%s", err, &stderr)
	}
	r.stderr = stderr.String()
	return r
}

func (j hourlyJob) publishes(repo string) string {
	j.t.Helper()
	r := j.run(repo)
	if r.Outcome != "published" || strings.Contains(r.stderr, "warning") {
		j.t.Fatalf("%+v", r)
	}
	return r.Commit
}

// failsAtOnce expects a failure with no retry, which would have left its mark.
func (j hourlyJob) failsAtOnce(repo, reason, words string, env ...string) {
	j.t.Helper()
	r := j.run(repo, env...)
	if r.Reason != reason || !strings.Contains(r.Message, words) || r.Fix == "" ||
		strings.Contains(r.stderr, "trying again") {
		j.t.Errorf("want %s and %q, got %+v", reason, words, r)
	}
}

func newSSHKey(t *testing.T) (path, public string) {
	path = filepath.Join(t.TempDir(), "key")
	noError(t, exec.Command(needs.Program(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path).Run())
	text, err := os.ReadFile(path + ".pub")
	noError(t, err)
	return path, string(text)
}

// gitSettings returns the variables that give git these keys and values.
func gitSettings(pairs ...string) []string {
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(pairs)/2)}
	for i := 0; i < len(pairs); i += 2 {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i/2, pairs[i]))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i/2, pairs[i+1]))
	}
	return env
}

func TestPublishingToGitea(t *testing.T) {
	needs.LongRun(t)
	needs.Program(t, "ssh")
	t.Parallel()
	gitea := githost.StartGitea(t)
	owner := gitea.Admin
	overHTTP := owner.NewRepository("site")
	overSSH := fmt.Sprintf("ssh://git@127.0.0.1:%d/owner/site.git", gitea.SSHPort)
	key, public := newSSHKey(t)
	owner.Call(http.MethodPost, "/user/keys", map[string]any{"title": "job", "key": public}, nil)
	knownHosts := filepath.Join(t.TempDir(), "known_hosts")
	noError(t, os.WriteFile(knownHosts, []byte(gitea.KnownHost()), 0o600))
	ssh := func(key, knownHosts string) string {
		const command = "ssh -F none -o BatchMode=yes -o IdentitiesOnly=yes -o UserKnownHostsFile='%s' -i '%s'"
		return "GIT_SSH_COMMAND=" + fmt.Sprintf(command, knownHosts, key)
	}
	job := newHourlyJob(t, "EFGIT_TOKEN="+owner.Token, ssh(key, knownHosts))

	job.publishes(overHTTP)
	job.publishes(overSSH)
	tip := job.publishes(overHTTP)
	clone := t.TempDir()
	withToken := strings.Replace(overHTTP, "://", "://owner:"+owner.Token+"@", 1)
	gitIn(t, clone, "clone", "--quiet", "--branch", "gh-pages", withToken, ".")
	gitIn(t, clone, "fsck", "--strict")
	if cuts, err := soundCuts(clone); err != nil || len(cuts) != 1 || gitIn(t, clone, "rev-parse", "HEAD") != tip {
		t.Errorf("the clone is not the sound commit %s: %v, %v", tip, cuts, err)
	}

	checkKeeperOnGitea(t, owner)

	stranger, _ := newSSHKey(t)
	job.failsAtOnce(overHTTP, "credentials", "EFGIT_TOKEN", "EFGIT_TOKEN="+strings.Repeat("0", 40))
	job.failsAtOnce(overSSH, "credentials", "Permission denied", ssh(stranger, knownHosts))
	job.failsAtOnce(overSSH, "untrusted-host", "Host key", ssh(key, os.DevNull))
	job.failsAtOnce(gitea.URL+"/owner/absent.git", "no-repository", "404")
	job.failsAtOnce(strings.Replace(overSSH, "site", "absent", 1), "no-repository", "absent")
	reader := gitea.NewUser("reader")
	owner.Call(http.MethodPut, "/repos/owner/site/collaborators/reader", map[string]any{"permission": "read"}, nil)
	// Gitea refuses a reader only in its hook.
	job.failsAtOnce(overHTTP, "host-policy", "permission denied", "EFGIT_TOKEN="+reader.Token)

	rule := map[string]any{"rule_name": "gh-pages", "enable_push": false}
	owner.Call(http.MethodPost, "/repos/owner/site/branch_protections", rule, nil)
	job.failsAtOnce(overHTTP, "host-policy", "protected branch gh-pages")
	job.failsAtOnce(overSSH, "host-policy", "protected branch gh-pages")

	rule["enable_push"], rule["require_signed_commits"] = true, true
	owner.Call(http.MethodPatch, "/repos/owner/site/branch_protections/gh-pages", rule, nil)
	job.failsAtOnce(overHTTP, "host-policy", "unverified commit")
}

func TestSignedCommitsPassGitVerifyCommit(t *testing.T) {
	t.Parallel()
	verify := func(t *testing.T, env []string) {
		repo := newSiteRepo(t)
		newHourlyJob(t, env...).publishes(repo)
		cmd := gitCommand(repo, "verify-commit", "gh-pages", "gh-pages~1")
		cmd.Env = append(cmd.Env, env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		gitIn(t, repo, "fsck", "--strict")
	}
	t.Run("ssh", func(t *testing.T) {
		key, public := newSSHKey(t)
		noError(t, os.WriteFile(key+".allowed", []byte("* "+public), 0o600))
		withKey := func(file string) []string {
			return gitSettings("commit.gpgSign", "true", "gpg.format", "ssh",
				"gpg.ssh.allowedSignersFile", key+".allowed", "user.signingKey", file)
		}
		verify(t, withKey(key))
		newHourlyJob(t).failsAtOnce(newSiteRepo(t), "signing", "absent", withKey(key+".absent")...)
	})
	t.Run("gpg", func(t *testing.T) {
		gpg := needs.Program(t, "gpg")
		home, err := os.MkdirTemp("", "gpg") // short, since the agent's socket goes in it
		noError(t, err)
		t.Cleanup(func() {
			noError(t, exec.Command("gpgconf", "--homedir", home, "--kill", "all").Run())
			os.RemoveAll(home)
		})
		options := []string{"--homedir", home, "--batch", "--passphrase", "", "--quick-generate-key"}
		noError(t, exec.Command(gpg, append(options, "Job <job@example.com>", "ed25519")...).Run())
		settings := gitSettings("commit.gpgSign", "true", "user.name", "Job", "user.email", "job@example.com")
		verify(t, append(settings, "GNUPGHOME="+home))
	})
}
