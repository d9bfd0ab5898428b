package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// output runs a program in a folder, and fails the test if it fails.
func output(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// cloneOfThisModule commits the module as it is now to a new repository, and clones
// that by its URL. What git ignores is missing from the clone, as it is for a user.
func cloneOfThisModule(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	output(t, dir, "git", "init", "--quiet", "--bare", "efgit.git")
	git := []string{"git", "--git-dir", filepath.Join(dir, "efgit.git"), "--work-tree", "."}
	git = append(git, "-c", "user.name=test", "-c", "user.email=test@example.com")
	output(t, needs.Root(t), slices.Concat(git, []string{"add", "--all"})...)
	output(t, needs.Root(t), slices.Concat(git, []string{"commit", "--quiet", "--message", "Snapshot"})...)
	output(t, dir, "git", "clone", "--quiet", "file://"+filepath.ToSlash(filepath.Join(dir, "efgit.git")))
	return filepath.Join(dir, "efgit")
}

// runsDemo checks that a binary needs nothing of the clone that it was built from.
func runsDemo(t *testing.T, binary, clone string) {
	t.Helper()
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	output(t, dir, binary, "demo")
	repos, _ := fs.Glob(os.DirFS(dir), "*/*.git")
	if len(repos) == 0 {
		t.Fatal("the demo left no repository")
	}
	output(t, dir, binary, "verify", "--repo", repos[0])
}

// asReleased returns the variables that make Go compile as a release does. It then keeps no folder's name,
// so every copy of this module finds its packages in the build cache.
func asReleased(tb testing.TB) []string {
	flags, err := exec.Command("go", "env", "GOFLAGS").Output()
	if err != nil {
		tb.Fatal(err)
	}
	return []string{"CGO_ENABLED=0", "GOFLAGS=" + strings.TrimSpace(string(flags)) + " -trimpath"}
}

func TestTheReadmeRunsAndInstallsFromAGitURL(t *testing.T) {
	needs.LongRun(t)
	if runtime.GOOS == "windows" {
		t.Skip("its commands are for a Unix shell")
	}
	t.Parallel()
	commands := strings.Join(blocks(readPage(t, "README.md"), "sh"), "")
	if !strings.Contains(commands, "efgit demo") {
		t.Fatalf("the README's sh blocks do not run the demo:\n%s", commands)
	}
	// This test is a part of "go test", which here only checks that its packages exist.
	const goTest = `go() { if [ "$1" = test ]; then command go list "${@: -1}"; else command go "$@"; fi; }` + "\n"
	clone, bin := cloneOfThisModule(t), t.TempDir()
	cmd := exec.Command(needs.Program(t, "bash"), strictShell(goTest+commands+"go install ./cmd/efgit\n")...)
	cmd.Dir, cmd.Env = clone, isolated("GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"))
	cmd.Env = append(cmd.Env, asReleased(t)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	runsDemo(t, filepath.Join(bin, "efgit"), clone)
}

func TestSnapshotRelease(t *testing.T) {
	needs.LongRun(t)
	t.Parallel()
	goreleaser, tar := needs.Program(t, "goreleaser"), needs.Program(t, "tar")
	clone, unpacked := cloneOfThisModule(t), t.TempDir()
	// goreleaser only reads the remote's name.
	output(t, clone, "git", "remote", "set-url", "origin", "https://github.com/acme/efgit")
	output(t, clone, "git", "tag", "v1.2.3")
	output(t, clone, goreleaser, "check")
	config := forThisMachine(t, filepath.Join(clone, ".goreleaser.yaml"))
	output(t, clone, goreleaser, "release", "--snapshot", "--config", config)

	archives, _ := filepath.Glob(filepath.Join(clone, "dist", "efgit_1.2.3-*_"+runtime.GOOS+"_"+runtime.GOARCH+".*"))
	if len(archives) != 1 {
		t.Fatalf("the release has the archives %q, want one", archives)
	}
	output(t, unpacked, tar, "-xf", archives[0])
	binary := filepath.Join(unpacked, "efgit")
	if got := output(t, unpacked, binary, "--version"); !strings.HasPrefix(got, "efgit v1.2.3-SNAPSHOT") {
		t.Errorf("the release calls itself %q", got)
	}
	runsDemo(t, binary, clone)
}

// forThisMachine copies a goreleaser config with one target in place of six, each of which takes minutes to compile.
func forThisMachine(t *testing.T, file string) string {
	t.Helper()
	var config map[string]any
	text, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(text, &config)
	}
	if err != nil {
		t.Fatal(err)
	}
	build := config["builds"].([]any)[0].(map[string]any)
	build["goos"], build["goarch"] = []string{runtime.GOOS}, []string{runtime.GOARCH}
	narrowed := filepath.Join(t.TempDir(), "goreleaser.yaml")
	text, err = yaml.Marshal(config)
	if err == nil {
		err = os.WriteFile(narrowed, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return narrowed
}
