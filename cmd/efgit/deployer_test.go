package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

// deployOverTwoGenerations publishes under the prefix data, and then runs npm's gh-pages with some flags.
func deployOverTwoGenerations(t *testing.T, flags ...string) (repo string) {
	node, deployer := needs.Program(t, "node"), needs.Path(t, "bench/node_modules/gh-pages/bin/gh-pages.js")
	repo, project := newSiteRepo(t), t.TempDir()
	for version := range 2 {
		sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Version: version + 1}
		_, err := sample.FoldTo(1)
		noError(t, err)
		succeeds(t, "publish", "--db", sample.Path, "--repo", repo, "--prefix", "data")
	}
	noError(t, os.Mkdir(filepath.Join(project, "dist"), 0o777))
	noError(t, os.WriteFile(filepath.Join(project, "dist", "index.html"), []byte("the app"), 0o666))
	cmd := exec.Command(
		node,
		append([]string{deployer, "--dist", "dist", "--repo", repo, "--user", "Test <test@example.com>"}, flags...)...)
	cmd.Dir, cmd.Env = project, isolated("CACHE_DIR="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("gh-pages: %v\n%s", err, out)
	}
	if app := gitIn(t, repo, "show", "gh-pages:index.html"); app != "the app" {
		t.Fatalf("the app is %q", app)
	}
	return repo
}

func TestWhatTheRealDeployerWipesIsRestored(t *testing.T) {
	t.Parallel()
	repo := deployOverTwoGenerations(t)
	deployed := gitIn(t, repo, "rev-parse", "gh-pages")
	if log := succeeds(
		t,
		"log",
		"--repo",
		repo,
		"--prefix",
		"data",
	); !strings.Contains(log, "foreign") ||
		!strings.Contains(log, "entry-lost") {
		t.Errorf("the log is\n%s", log)
	}
	verify := efgit("verify", "--repo", repo, "--prefix", "data")
	if out, _ := verify.CombinedOutput(); verify.ProcessState.ExitCode() != 4 {
		t.Errorf("verify gave %v\n%s", verify.ProcessState, out)
	}

	succeeds(t, "restore", "--repo", repo, "--prefix", "data")
	succeeds(t, "verify", "--repo", repo, "--prefix", "data", "--history", "--read-bodies")
	if changed := gitIn(t, repo, "diff", "--name-only", deployed+"~", "gh-pages", "--", "data"); changed != "" {
		t.Errorf("these are not as before the deploy: %s", changed)
	}
	if changed := gitIn(t, repo, "diff", "--name-only", deployed, "gh-pages", "--", ":!data"); changed != "" {
		t.Errorf("the restore changed %s", changed)
	}
}

func TestTheDocsSettingsKeepTheRealDeployerOffThePublication(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--add"}, {"--remove", "!(data)"}} {
		repo := deployOverTwoGenerations(t, flags...)
		if changed := gitIn(t, repo, "diff", "--name-only", "gh-pages~", "gh-pages"); changed != "index.html" {
			t.Errorf("with %v it changed %s", flags, changed)
		}
	}
}
