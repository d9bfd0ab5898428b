package setup

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
)

func git(t *testing.T, args string) {
	t.Helper()
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	if out, err := exec.Command("git", append(identity, strings.Fields(args)...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

// enterProject makes a project that was pushed to origin, whose default branch is trunk, and goes to its branch feature.
func enterProject(t *testing.T, files map[string]string) {
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Chdir(t.TempDir())
	git(t, "init -q --bare -b trunk site.git")
	git(t, "init -q -b trunk project")
	t.Chdir("project")
	git(t, "commit -q --allow-empty -m Start")
	git(t, "remote add origin ../site.git")
	git(t, "push -q origin trunk")
	git(t, "checkout -q -b feature")
	for name, text := range files {
		write(t, filepath.FromSlash(name), text)
	}
}

// plan runs a job, and also returns its warnings.
func plan(t *testing.T, j Job) (p *Result, warnings string, err error) {
	j.Choices.Action, j.Note = "acme/efgit@v1", func(string) {}
	j.Site = gitlayout.Options{Repo: cmp.Or(j.Site.Repo, "origin"), Branch: "gh-pages", Prefix: j.Site.Prefix}
	j.Site.DryRun = true
	j.Site.Warn = func(text string) { warnings += text + "\n" }
	p, err = j.Run(t.Context())
	return p, warnings, err
}

func mustPlan(t *testing.T, j Job) (p Project, warnings string) {
	t.Helper()
	planned, warnings, err := plan(t, j)
	if err != nil {
		t.Fatal(err)
	}
	return planned.Project, warnings
}

func TestTheDefaultRefIsOrigins(t *testing.T) {
	enterProject(t, nil)
	if p, warnings := mustPlan(t, Job{}); !slices.Equal(p.Refs, []string{"trunk"}) || warnings != "" {
		t.Errorf("the refs are %q, with the warnings %q", p.Refs, warnings)
	}
	git(t, "remote remove origin")
	git(t, "branch master")
	git(t, "branch main/draft")
	p, warnings := mustPlan(t, Job{})
	if p.Refs[0] != "master" || !strings.Contains(warnings, "publish master. Give --ref") {
		t.Errorf("with no origin the refs are %q, with the warnings %q", p.Refs, warnings)
	}
}

func TestAFailedWriteTellsWhatWasWritten(t *testing.T) {
	enterProject(t, map[string]string{".github": "a file, where the workflows need a folder"})
	site := gitlayout.Options{Repo: "origin", Branch: "gh-pages", Warn: func(string) {}}
	result, err := Job{Choices: Project{Action: "acme/efgit@v1"}, Site: site}.Run(t.Context())
	if err == nil || result == nil || len(result.Files) != 1 || result.Files[0].Path != "efgit.toml" {
		t.Errorf("got %+v, and the error %v", result, err)
	}
}

func TestARenamedDefaultBranchIsFollowed(t *testing.T) {
	enterProject(t, nil)
	git(t, "remote set-head origin trunk")
	git(t, "-C ../site.git branch -m trunk stem")
	if p, _ := mustPlan(t, Job{}); !slices.Equal(p.Refs, []string{"stem"}) {
		t.Errorf("the refs are %q", p.Refs)
	}
	_, warnings := mustPlan(t, Job{Choices: Project{Refs: []string{"trunk", "stem"}}})
	if !strings.Contains(warnings, "no branch or tag trunk") || strings.Count(warnings, "\n") != 1 {
		t.Errorf("a ref that is gone gives the warnings %q", warnings)
	}
}

func TestTheSourceReachesTheFold(t *testing.T) {
	const contract = `{"address": "0x5fbdb2315678afecb367f032d93f642f64180aa3", "abi": []}`
	enterProject(t, map[string]string{
		"source.json":          `{"chainId": "1", "contracts": [` + contract + `]}`,
		"any.json":             `{"chainId": "1", "contracts": {"abi": []}}`,
		"source.ts":            `export default {"chainId": "1", "contracts": [` + contract + `]} as const;`,
		"deployments/.chainId": "1",
		"deployments/Pay.json": contract,
		"broken.json":          `{"contracts": []}`,
	})
	for source, want := range map[string]string{
		"source.json": `-d "$SOURCE"`, "deployments": `-d "$SOURCE"`, "any.json": `INDEXING_SOURCE=$(<"$SOURCE") npm`,
	} {
		p, warnings := mustPlan(t, Job{Choices: Project{Source: source, Indexer: "game"}})
		fold := p.FoldCommand().Script
		if !strings.Contains(fold, want) || !strings.Contains(fold, "--indexer") || warnings != "" {
			t.Errorf("%s gives the fold %q, and the warnings %q", source, fold, warnings)
		}
	}
	for _, source := range []string{"source.ts", "broken.json", "/source.json"} {
		if _, _, err := plan(t, Job{Choices: Project{Source: source}}); format.Reason(err) == "" {
			t.Errorf("%s gives the error %v, want a refusal", source, err)
		}
	}
	_, warnings := mustPlan(t, Job{Choices: Project{Source: "built.json"}})
	if !strings.Contains(warnings, "built.json") {
		t.Errorf("a source that is not there gives the warnings %q", warnings)
	}
	if p, _, _ := plan(t, Job{}); !strings.Contains(p.Left[0], "--source") {
		t.Errorf("with no source the first step is %q", p.Left[0])
	}
}

func TestAnAppThatDeploysAnArtifactIsNotReplaced(t *testing.T) {
	enterProject(t, nil)
	write(t, ".github/workflows/app.yaml", "steps:\r\n  - uses: 'actions/deploy-pages@v4'\r\n")
	for _, artifact := range []bool{false, true} {
		if _, _, err := plan(t, Job{Choices: Project{Artifact: artifact}}); format.Reason(err) != SiteTaken {
			t.Errorf("the error is %v, want %s", err, SiteTaken)
		}
	}
	git(t, "config url.../.insteadOf https://github.com/acme/")
	mustPlan(t, Job{Site: gitlayout.Options{Repo: "https://github.com/acme/site.git"}})

	// Neither a comment nor efgit's own deployment is an app's.
	write(t, ".github/workflows/app.yaml", "# - uses: actions/deploy-pages@v4\n")
	own := plain
	own.Artifact = true
	write(t, files(t, own)[3].Path, files(t, own)[3].Text)
	mustPlan(t, Job{})
}

func TestAPrefixThatJekyllHidesIsNamed(t *testing.T) {
	enterProject(t, map[string]string{"index.html": "An app"})
	hidden := Job{Site: gitlayout.Options{Prefix: "_state"}}
	for _, c := range []struct {
		file   string
		warned bool
	}{{"index.html", true}, {".nojekyll", false}} {
		write(t, c.file, "")
		git(t, "add "+c.file)
		git(t, "commit -q -m Deploy")
		git(t, "push -q origin HEAD:gh-pages")
		if _, warnings := mustPlan(t, hidden); strings.Contains(warnings, "Jekyll") != c.warned {
			t.Errorf("once the branch has %s, the warnings are %q", c.file, warnings)
		}
	}
}

func TestMirrors(t *testing.T) {
	enterProject(t, nil)
	git(t, "remote add berg git@codeberg.org:acme/game.git")
	p, _ := mustPlan(t, Job{Mirrors: []string{"berg", "acme/spare", "https://me:password@gitlab.com/a/b/c"}})
	var got []string
	for _, mirror := range p.Mirrors {
		got = append(got, mirror.URL(mirror.Secret))
	}
	want := []string{
		"https://efgit:EFGIT_MIRROR_TOKEN@codeberg.org/acme/game.git",
		"https://efgit:EFGIT_MIRROR_TOKEN_2@github.com/acme/spare.git",
		"https://efgit:EFGIT_MIRROR_TOKEN_3@gitlab.com/a/b/c.git",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the mirrors are %q, want %q", got, want)
	}
	for _, mirrors := range [][]string{{"../site.git"}, {"berg", "https://codeberg.org/Acme/game"}} {
		if _, _, err := plan(t, Job{Mirrors: mirrors}); format.Reason(err) != format.Usage {
			t.Errorf("%q gives the error %v", mirrors, err)
		}
	}
}
