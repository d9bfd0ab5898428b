package workflows

import (
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/efgit/efgit/internal/testkit/needs"
)

var update = flag.Bool("update", false, "rewrite the workflows in docs/setup.md")

// plain is what init makes of a clone of github.com/acme/game.
var plain = Project{
	Action: "acme/efgit@v1", Refs: []string{"main"}, Build: DefaultBuild, Bundle: DefaultBundle, Fold: DefaultFold,
	Branch: "gh-pages", SiteURL: "https://acme.github.io/game/",
}

// variants returns every combination of the choices that change a workflow's shape.
func variants() []Project {
	all := []Project{plain}
	for _, choose := range []func(*Project){
		func(p *Project) { p.Artifact = true },
		func(p *Project) { p.DataRepo = "acme/data" },
		func(p *Project) { p.NodeURL = "https://node.example/v1?chain=1" },
		func(p *Project) { // these only add lines
			p.Refs, p.Seed, p.Finality = []string{"main", "release/2", "1.10"}, true, new(int64(0))
			p.SiteRoot, p.Prefix, p.AppURL = "docs", "indexed/state", "https://game.example/?index={index}#top"
			p.Build, p.SiteURL = "pnpm install\r\npnpm build # all of it", DefaultSiteURL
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
	files, err := p.Files()
	if err != nil {
		t.Fatal(err)
	}
	return files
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
	cmd := exec.Command(
		needs.Program(t, "actionlint"),
		append([]string{"-shellcheck", needs.Program(t, "shellcheck")}, files...)...)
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
	for i, p := range variants() {
		for _, file := range files(t, p) {
			if !seen[file.Text] {
				seen[file.Text] = true
				write(
					t,
					filepath.Join(dir, ".github/workflows", strconv.Itoa(i)+"-"+path.Base(file.Path)),
					strings.ReplaceAll(file.Text, p.Action, "./efgit"),
				)
			}
		}
	}
	actionlint(t, dir)
}

type definition struct {
	Permissions map[string]string
	Jobs        map[string]struct {
		Permissions map[string]string
		Steps       []struct{ Run string }
	}
	Runs struct{ Steps []struct{ Run string } }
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

func TestTheCodeIsOnlyReadWhenTheDataIsElsewhere(t *testing.T) {
	p := plain
	p.DataRepo = "acme/data"
	got := map[string]map[string]string{}
	for _, file := range files(t, p) {
		d := parse(t, file.Text)
		if d.Permissions == nil || len(d.Permissions) > 0 {
			t.Errorf("%s starts from the permissions %v, want {}", file.Path, d.Permissions)
		}
		for name, job := range d.Jobs {
			got[name] = job.Permissions
		}
	}
	want := map[string]map[string]string{
		"publish": {"contents": "read"},
		"serve":   nil,
		"verify":  nil,
		"preview": {
			"contents":      "read",
			"pull-requests": "write",
		},
		"promote": {"contents": "read"},
		"sweep":   {"pull-requests": "read"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the jobs have %v, want %v", got, want)
	}
}

func TestTheDocsShowTheTemplates(t *testing.T) {
	const page = "docs/setup.md"
	artifact := plain
	artifact.Artifact = true
	docs := read(t, page)
	for _, file := range append(files(t, plain), files(t, artifact)[3]) {
		shown := regexp.MustCompile("(?s)## " + path.Base(file.Path) + "\n.*?```yaml\n(.*?)```").
			FindStringSubmatchIndex(docs)
		if shown == nil {
			t.Fatalf("%s does not show %s", page, file.Path)
		}
		docs = docs[:shown[2]] + file.Text + docs[shown[3]:]
	}
	if *update {
		write(t, filepath.Join(needs.Root(t), page), docs)
	} else if docs != read(t, page) {
		t.Errorf("%s differs from the templates: run go test ./internal/workflows -update", page)
	}
}

func TestTheDocsNameEveryInputAndOutput(t *testing.T) {
	var action struct{ Inputs, Outputs map[string]any }
	if err := yaml.Unmarshal([]byte(read(t, "action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	_, reference, _ := strings.Cut(read(t, "docs/setup.md"), "## The Action")
	for _, names := range []map[string]any{action.Inputs, action.Outputs} {
		for name := range names {
			if !regexp.MustCompile("(?m)^\\| [^|]*`" + name + "`").MatchString(reference) {
				t.Errorf("docs/setup.md has no row for %s", name)
			}
		}
	}
}
