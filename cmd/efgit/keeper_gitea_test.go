package main

import (
	"strings"
	"testing"

	"github.com/efgit/efgit/testrepos/githost"
)

// checkKeeperOnGitea shares the Gitea of another test, since one takes seconds to start.
func checkKeeperOnGitea(t *testing.T, owner githost.User) {
	repo, token, deployer := owner.NewRepository("kept"), "EFGIT_TOKEN="+owner.Token, t.TempDir()
	withToken := strings.Replace(repo, "://", "://owner:"+owner.Token+"@", 1)
	job := newHourlyJob(t, token)
	run := func(args ...string) {
		t.Helper()
		cmd := efgit(append(args, "--repo", repo)...)
		cmd.Env = append(cmd.Env, token)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
	}
	isKept := func() {
		t.Helper()
		refs := strings.Fields(gitIn(t, deployer, "ls-remote", withToken, "refs/efgit/gh-pages", "refs/heads/gh-pages"))
		if len(refs) != 4 || refs[0] != refs[2] {
			t.Fatalf("the keeper is not at the tip: %s", refs)
		}
	}
	gitIn(t, deployer, "init", "--quiet")
	gitIn(t, deployer, "commit", "--quiet", "--allow-empty", "--message", "Deploy")
	// Gitea lets nobody delete the branch that was pushed first.
	gitIn(t, deployer, "push", "--quiet", withToken, "HEAD:refs/heads/main")
	job.publishes(repo)
	isKept()

	for _, refspec := range []string{"+HEAD:refs/heads/gh-pages", ":refs/heads/gh-pages"} {
		gitIn(t, deployer, "push", "--quiet", withToken, refspec)
		job.failsAtOnce(repo, "damaged", "deleted or forced")
		run("restore")
		job.publishes(repo)
		isKept()
	}
	run("verify", "--history", "--read-bodies")
	run("compact", "--archive-to", newSiteRepo(t))
	isKept()

	gitIn(t, deployer, "push", "--quiet", withToken, ":refs/heads/gh-pages", ":refs/efgit/gh-pages")
	job.publishes(repo)
	isKept()
}
