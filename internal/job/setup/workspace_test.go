package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
)

const (
	folding  = `{"scripts": {"build": "esbuild"}, "devDependencies": {"etherfold": "1.0.0"}}`
	building = `{"scripts": {"build": "turbo build"}}`
)

func TestTheWorkflowsFitTheProject(t *testing.T) {
	for name, c := range map[string]struct {
		files       map[string]string
		build, fold string // each is the folder, and then the script or its start
		node        string
	}{
		"npm": {
			files: map[string]string{"package.json": "\ufeff" + folding, "package-lock.json": "", ".nvmrc": "22"},
			build: ".: npm ci\nnpm run build", fold: ".: npm exec --no -- etherfold", node: ".nvmrc",
		},
		"a sub-folder": {
			files: map[string]string{"app/package.json": folding, "app/package-lock.json": "", ".node-version": "22"},
			build: "app: npm ci\nnpm run build", fold: "app: npm exec", node: ".node-version",
		},
		"an exact version above a package that allows many": {
			files: map[string]string{
				"app/package.json":      `{"engines": {"node": ">=20"}, ` + folding[1:],
				"app/package-lock.json": "", ".nvmrc": "22",
			},
			build: "app: npm ci\nnpm run build", fold: "app: npm exec", node: ".nvmrc",
		},
		"an exact version in the package, and another above it": {
			files: map[string]string{
				"app/package.json":      `{"volta": {"node": "24.1.0"}, ` + folding[1:],
				"app/package-lock.json": "", ".nvmrc": "22",
			},
			build: "app: npm ci\nnpm run build", fold: "app: npm exec", node: "app/package.json",
		},
		"an npm workspace whose root builds": {
			files: map[string]string{"package.json": building, "package-lock.json": "", "a/b/package.json": folding},
			build: ".: npm ci\nnpm run build", fold: "a/b: npm exec",
		},
		"an npm workspace whose root does not": {
			files: map[string]string{"package.json": `{"engines": {"node": ">=20"}}`, "package-lock.json": "", "a b/package.json": folding},
			build: ".: npm ci\ncd 'a b' && npm run build", fold: "a b: npm exec", node: "package.json",
		},
		"a pnpm workspace in a sub-folder, beside a stray lock file": {
			files: map[string]string{
				"js/package.json": `{"packageManager": "pnpm@10.4.1+sha512.00"}`, "js/pnpm-lock.yaml": "", "js/bun.lock": "",
				"js/indexer/package.json": folding, "js/node_modules/other/package.json": folding, "fixture/package.json": "{",
			},
			build: "js: npm install --global corepack\npnpm install --frozen-lockfile\npnpm --filter '{indexer}...' run build",
			fold:  "js/indexer: pnpm exec etherfold",
		},
		"an old pnpm": {
			files: map[string]string{"package.json": folding, "pnpm-lock.yaml": "lockfileVersion: '6.0'\r\n"},
			build: ".: npm install --global pnpm@8\npnpm install --frozen-lockfile\npnpm run build", fold: ".: pnpm exec",
		},
		"asdf": {
			files: map[string]string{"package.json": folding, "pnpm-lock.yaml": "", ".tool-versions": "nodejs 22.1.0\r\npnpm 9.1.0\r\n"},
			build: ".: npm install --global pnpm@9.1.0\npnpm install --frozen-lockfile\npnpm run build", fold: ".: pnpm exec",
			node: ".tool-versions",
		},
		"Yarn 1": {
			files: map[string]string{"package.json": folding, "yarn.lock": ""},
			build: ".: npm install --global yarn@latest\nyarn install --frozen-lockfile\nyarn run build", fold: ".: yarn run etherfold",
		},
		"a later Yarn": {
			files: map[string]string{"package.json": folding, "yarn.lock": "", ".yarnrc.yml": ""},
			build: ".: npm install --global corepack\nyarn install --immutable\nyarn run build", fold: ".: yarn run etherfold",
		},
		"Bun": {
			files: map[string]string{"package.json": folding, "bun.lockb": ""},
			build: ".: bun install --frozen-lockfile\nbun run build", fold: ".: bun run etherfold",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			git(t, "init -q")
			for name, text := range c.files {
				write(t, name, text)
			}
			w, err := findClone(t.Context()).workspace(t.Context(), "")
			if err != nil {
				t.Fatal(err)
			}
			p := Project{Workspace: w, Source: "source.json", ActionCommit: "known"}
			show := func(c Command) string { return c.Dir + ": " + c.Script }
			build, fold := show(p.BuildCommand()), show(p.FoldCommand())
			if build != c.build || !strings.HasPrefix(fold, c.fold) || w.NodeVersionFile != c.node || p.lacks() != nil {
				t.Errorf(
					"it builds with %q, folds with %q, reads %q, and lacks %q",
					build,
					fold,
					w.NodeVersionFile,
					p.lacks(),
				)
			}
		})
	}
}

func TestOneOfSeveralPackagesIsChosen(t *testing.T) {
	enterProject(t, map[string]string{"one/package.json": folding, "two/package.json": folding})
	if _, _, err := plan(t, Job{}); format.Reason(err) != format.Usage || !strings.Contains(err.Error(), "one, two") {
		t.Errorf("with nothing to go by, the error is %v", err)
	}
	if p, _ := mustPlan(t, Job{Choices: Project{Bundle: "two/out/a.js"}}); p.Workspace.Package != "two" {
		t.Errorf("by its bundle, the package is %s", p.Workspace.Package)
	}
	t.Chdir("one")
	if p, _ := mustPlan(t, Job{}); p.Bundle != "one/dist/processor.js" {
		t.Errorf("from its folder, the bundle is %s", p.Bundle)
	}
}

func TestWhatTheProjectLacksIsLeftToDo(t *testing.T) {
	enterProject(t, map[string]string{"package.json": "{}"})
	p, _, err := plan(t, Job{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"depends on etherfold", "Commit a lock file", `script "build"`, "cannot find acme/efgit@v1"} {
		if !strings.Contains(fmt.Sprint(p.Left), want) {
			t.Errorf("no step has %q: %q", want, p.Left)
		}
	}
}
