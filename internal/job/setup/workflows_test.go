package setup

import (
	"cmp"
	"flag"
	"fmt"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/tool/forge"
)

var update = flag.Bool("update", false, "rewrite the workflows in testdata")

// plain is what init makes of a clone of github.com/acme/game.
var plain = Project{
	Action: "acme/efgit@v1", ActionCommit: strings.Repeat("0123456789", 4), Refs: []string{"main"},
	Workspace: Workspace{Package: ".", Root: ".", tool: npm}, Bundle: defaultBundle,
	Source: "deployments/base", Seed: true, SkipIdle: 12 * time.Hour,
	Branch: "gh-pages", SiteURL: "https://acme.github.io/game/",
}

const publicKeyOfTests = "efgit+5cde5ae9+AQABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"

// variants returns every combination of the choices that change a workflow's shape.
func variants() []Project {
	all := []Project{plain}
	for _, choose := range []func(*Project){
		func(p *Project) { p.Artifact = true },
		func(p *Project) { p.DataRepo = "acme/data" },
		func(p *Project) { p.NodeURL = "https://node.example/v1?chain=1" },
		func(p *Project) { p.Sign, p.Keys = true, []string{publicKeyOfTests} },
		func(p *Project) { // these only add lines
			p.Refs, p.Seed, p.Finality = []string{"main", "release/2", "1.10"}, false, new(int64(0))
			p.Source, p.Indexer, p.FloorEvery, p.Audit = "", "my: game", time.Hour, true
			mirror := forge.Repository{Server: "https://codeberg.org", Name: "acme/game"}
			p.Mirrors = []Mirror{{Repository: mirror, Secret: "EFGIT_MIRROR_TOKEN"}}
			p.Workspace = Workspace{Package: "my app/indexer", Root: "my app", ToolVersion: "1.2", NodeVersionFile: ".nvmrc", tool: bun}
			p.SourceCommand, p.NodeCap, p.AppBundle = "bun source.ts", 5000, "https://game.example/processor.js"
			p.SiteRoot, p.Prefix, p.AppURL = "docs", "indexed/state", "https://game.example/?index={index}#top"
			p.Build, p.SiteURL = "pnpm install\r\npnpm build # all of it", unknownSiteURL
		},
	} {
		for _, p := range all {
			choose(&p)
			all = append(all, p)
		}
	}
	return all
}

func files(t *testing.T, p Project) []File {
	t.Helper()
	files, err := p.workflows()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Text == "" })
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(needs.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func actionlint(t *testing.T, dir string, files ...string) {
	t.Helper()
	args := append([]string{"-shellcheck", needs.Program(t, "shellcheck")}, files...)
	cmd := exec.Command(needs.Program(t, "actionlint"), args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, out)
	}
}

func TestActionlintPassesOurWorkflows(t *testing.T) {
	ours, _ := filepath.Glob(filepath.Join(needs.Root(t), ".github/workflows/*.yml"))
	actionlint(t, needs.Root(t), ours...)
}

func TestActionlintPassesEveryVariant(t *testing.T) {
	// actionlint checks the inputs of an action that it finds in the same repository.
	dir := t.TempDir()
	write(t, filepath.Join(dir, ".git/HEAD"), "")
	write(t, filepath.Join(dir, "efgit/action.yml"), read(t, "action.yml"))
	seen := map[string]bool{}
	all := variants()
	// Every fifth has each choice both ways.
	for i := 0; i < len(all); i += needs.Size(5, 1) {
		p := all[i]
		for _, file := range files(t, p) {
			if !seen[file.Text] {
				seen[file.Text] = true
				name := filepath.Join(dir, workflowsDir, strconv.Itoa(i)+"-"+path.Base(file.Path))
				write(t, name, strings.ReplaceAll(file.Text, p.Uses(), "./efgit"))
			}
		}
	}
	actionlint(t, dir)
}

type definition struct {
	Permissions map[string]string
	Env         map[string]string
	Jobs        map[string]job
	Runs        struct{ Steps []step }
}

type job struct {
	If          string
	Environment any
	Permissions map[string]string
	Env         map[string]string
	Steps       []step
}

type step struct {
	Uses, Run, If string
	With, Env     map[string]string
}

func parse(t *testing.T, text string) (d definition) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestNoExpressionReachesAShell(t *testing.T) {
	steps := parse(t, read(t, "action.yml")).Runs.Steps
	for _, p := range variants() {
		for _, file := range files(t, p) {
			for _, job := range parse(t, file.Text).Jobs {
				steps = append(steps, job.Steps...)
			}
		}
	}
	for _, step := range steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("a script holds an expression:\n%s", step.Run)
		}
	}
}

// eachJob yields every job of every variant, with a name for it.
func eachJob(t *testing.T) iter.Seq2[string, job] {
	return func(yield func(string, job) bool) {
		for _, p := range variants() {
			for _, file := range files(t, p) {
				d := parse(t, file.Text)
				if d.Permissions == nil || len(d.Permissions) > 0 || strings.Contains(fmt.Sprint(d.Env), "secrets.") {
					t.Errorf(
						"%s gives every job the permissions %v and the variables %v",
						file.Path,
						d.Permissions,
						d.Env,
					)
				}
				for name, job := range d.Jobs {
					if !yield(name+" of "+path.Base(file.Path), job) {
						return
					}
				}
			}
		}
	}
}

var writingSecret = regexp.MustCompile(`secrets\.EFGIT_`)

func (j job) canWrite() bool {
	return slices.Contains(slices.Collect(maps.Values(j.Permissions)), "write") ||
		writingSecret.MatchString(fmt.Sprint(j))
}

// ownScript matches the start of each script that a job which can write may run.
var ownScript = regexp.MustCompile(`^(gh (api|workflow run) |test -f efgit.toml |test "\$HAS_KEY" |echo )`)

// isHarmless reports whether a step brings none of the project's code into its job.
func (s step) isHarmless() bool {
	switch name, _, _ := strings.Cut(s.Uses, "@"); name {
	case "":
		return ownScript.MatchString(s.Run)
	case "acme/efgit":
		return s.With["cache-binary"] == ""
	case "actions/checkout":
		return s.With["sparse-checkout"] == "/efgit.toml" &&
			s.With["ref"] == "${{ github.event.repository.default_branch }}"
	case "actions/download-artifact":
		return strings.HasPrefix(s.With["path"], ".efgit")
	case "actions/upload-artifact", "actions/upload-pages-artifact", "actions/deploy-pages":
		return true
	}
	return false
}

func TestAJobThatCanWriteRunsOnlyEfgit(t *testing.T) {
	writers := map[string]bool{}
	for name, job := range eachJob(t) {
		for _, step := range job.Steps {
			if job.canWrite() && !step.isHarmless() {
				t.Errorf("%s can write, and has the step %+v", name, step)
			}
		}
		if job.canWrite() {
			writers[strings.Fields(name)[0]] = true
		}
	}
	want := []string{"compare", "deploy", "fetch", "merged", "preview", "promote", "publish", "sweep"}
	if got := slices.Sorted(maps.Keys(writers)); !slices.Equal(got, want) {
		t.Errorf("the jobs that can write are %q, want %q", got, want)
	}
	for _, step := range parse(t, read(t, "action.yml")).Runs.Steps {
		if strings.HasPrefix(step.Uses, "actions/cache") &&
			!strings.HasSuffix(step.If, "&& inputs.cache-binary == 'true'") {
			t.Errorf("the Action uses %s unasked", step.Uses)
		}
	}
}

func TestOnlyTheStepsThatPublishProductionGetTheSigningKey(t *testing.T) {
	const secret = "${{ secrets.EFGIT_SIGNING_KEY }}"
	for _, p := range variants() {
		var labels []string
		uses := 0
		for _, file := range files(t, p) {
			uses += strings.Count(file.Text, secret)
			for name, job := range parse(t, file.Text).Jobs {
				publishes := file.Path == hourlyWorkflow && name == "publish"
				if (job.Environment == "efgit-signing") != (p.Sign && publishes) {
					t.Errorf("%s of %s has the environment %v", name, file.Path, job.Environment)
				}
				for _, step := range job.Steps {
					if publishes && step.With["signing-key"] == secret && step.With["command"] == "" {
						labels = append(labels, step.With["label"])
					}
				}
			}
		}
		var want []string
		if p.Sign {
			want = p.Refs
		}
		if !slices.Equal(labels, want) || uses != len(want) {
			t.Errorf("the key is given %d times, and to the publishing of %q; want only that of %q", uses, labels, want)
		}
	}
}

func TestEveryActionIsPinnedByCommit(t *testing.T) {
	steps := parse(t, read(t, "action.yml")).Runs.Steps
	for _, job := range eachJob(t) {
		steps = append(steps, job.Steps...)
	}
	for _, step := range steps {
		_, version, _ := strings.Cut(step.Uses, "@")
		if step.Uses != "" && !regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString(version) {
			t.Errorf("%s is not pinned", step.Uses)
		}
	}
}

func TestTheCodeIsOnlyReadWhenTheDataIsElsewhere(t *testing.T) {
	p := plain
	p.DataRepo, p.Audit = "acme/data", true
	for _, file := range files(t, p) {
		for name, job := range parse(t, file.Text).Jobs {
			if job.Permissions["contents"] == "write" {
				t.Errorf("%s of %s can write the code", name, file.Path)
			}
		}
	}
}

func TestAnHourHasAJobForEachRefAndOneMore(t *testing.T) {
	var scheduled []string
	for name, job := range parse(t, files(t, plain)[0].Text).Jobs {
		if job.If != "github.event_name == 'workflow_dispatch'" {
			scheduled = append(scheduled, name)
		}
	}
	slices.Sort(scheduled)
	if !slices.Equal(scheduled, []string{"fold", "publish"}) {
		t.Errorf("a scheduled run has the jobs %q", scheduled)
	}
}

func TestEveryStepThatWritesHasTheMirrors(t *testing.T) {
	for _, p := range variants() {
		var mirrored []string
		for _, file := range files(t, p) {
			for _, job := range parse(t, file.Text).Jobs {
				for _, step := range job.Steps {
					if strings.Contains(step.With["mirrors"], "@codeberg.org/acme/game.git") {
						mirrored = append(mirrored, cmp.Or(step.With["command"], "publish"))
					}
				}
			}
		}
		slices.Sort(mirrored)
		want := []string{
			"preview promote",
			"preview publish",
			"preview sweep",
			"prune",
			"publish",
			"publish",
			"publish",
		}
		if p.Sign {
			want = want[1:]
		}
		if len(p.Mirrors) > 0 && !slices.Equal(mirrored, want) {
			t.Errorf("the mirror gets %q, want %q", mirrored, want)
		}
	}
}

// The manual links to the files in testdata.
func TestTheExamplesAreWhatInitWrites(t *testing.T) {
	withAudit, withArtifact := plain, plain
	withAudit.Audit, withArtifact.Artifact = true, true
	for _, file := range append(files(t, withAudit), files(t, withArtifact)[3]) {
		name := "internal/job/setup/testdata/" + path.Base(file.Path)
		if *update {
			write(t, filepath.Join(needs.Root(t), name), file.Text)
		}
		if read(t, name) != file.Text {
			t.Errorf("%s differs from its template: run go test ./internal/job/setup -update", name)
		}
		if !strings.Contains(read(t, "docs/workflows.md"), "(../"+name+")") {
			t.Errorf("docs/workflows.md has no link to %s", name)
		}
	}
}
