package setup

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A packageManager installs a project's packages as its lock file has them.
type packageManager struct {
	name      string
	lockFiles []string
	install   string
	exec      string // runs an installed package's program, and never fetches one: anyone could take a name
}

var (
	npm  = packageManager{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci", "npm exec --no --"}
	pnpm = packageManager{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", "pnpm exec"}
	yarn = packageManager{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn run"}
	bun  = packageManager{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun run"}
)

// lockers returns the package managers that have a lock file in a folder. npm's is the likeliest to be a stray.
func (c clone) lockers(dir string) []packageManager {
	return slices.DeleteFunc([]packageManager{pnpm, bun, yarn, npm}, func(tool packageManager) bool {
		return !slices.ContainsFunc(tool.lockFiles, func(name string) bool { return c.has(path.Join(dir, name)) })
	})
}

// chooseTool sets the package manager and its version, by the lock file and by the package.json beside that.
func (c clone) chooseTool(w *Workspace, root manifest) {
	named, version, _ := strings.Cut(root.PackageManager, "@")
	lockers := append(c.lockers(w.Root), npm)
	w.tool = lockers[max(slices.IndexFunc(lockers, func(tool packageManager) bool { return tool.name == named }), 0)]
	if w.tool.name == yarn.name && c.has(path.Join(w.Root, ".yarnrc.yml")) {
		w.tool.install = "yarn install --immutable"
		w.viaCorepack = true // npm has only Yarn 1
	}
	if w.tool.name == named {
		w.ToolVersion, _, _ = strings.Cut(version, "+") // a hash may follow
		w.viaCorepack = named == pnpm.name || named == yarn.name
		return
	}
	_, w.ToolVersion = c.declared(w.Root, w.tool.name)
	if w.ToolVersion == "" && w.tool.name == pnpm.name {
		// Each major version reads only some lock files. For one that is not known, it is the newest.
		lock := c.read(path.Join(w.Root, pnpm.lockFiles[0]))
		if match := regexp.MustCompile(`(?m)^lockfileVersion: ['"]?(\d+)`).FindStringSubmatch(lock); match != nil {
			w.ToolVersion = map[string]string{"5": "7", "6": "8", "9": "10"}[match[1]]
		}
	}
}

// UsesBun reports whether the project needs Bun, which has an action of its own.
func (w Workspace) UsesBun() bool { return w.tool.name == bun.name }

// A Command is a shell script, and the folder that it runs in, from the clone's root.
type Command struct{ Dir, Script string }

// BuildCommand returns the command that installs, and makes the bundle.
func (p Project) BuildCommand() Command {
	if p.Build != "" {
		return Command{Dir: ".", Script: p.Build}
	}
	w := p.Workspace
	getTool := "npm install --global " + shellquote.Join(w.tool.name+"@"+cmp.Or(w.ToolVersion, "latest")) + "\n"
	switch {
	case w.viaCorepack:
		getTool = "npm install --global corepack\n" // Node.js no longer comes with it
	case w.UsesBun(), w.tool.name == npm.name && w.ToolVersion == "":
		getTool = "" // the runner has it
	}
	build := w.tool.name + " run build"
	inside := strings.TrimPrefix(w.Package, w.Root+"/")
	switch {
	case w.Package == w.Root:
	case w.packageBuilds && w.tool.name == pnpm.name:
		// The dots add the packages that it depends on.
		build = "pnpm --filter '{" + inside + "}...' run build"
	case w.packageBuilds && !w.rootBuilds:
		build = "cd " + shellquote.Join(inside) + " && " + build
	}
	return Command{Dir: w.Root, Script: getTool + w.tool.install + "\n" + build}
}

// FoldCommand returns the command that brings $DB up to the tip.
func (p Project) FoldCommand() Command {
	if p.Fold != "" {
		return Command{Dir: ".", Script: p.Fold}
	}
	// --override replaces a half-folded generation, which a newer bundle has made obsolete.
	script := p.Workspace.tool.exec + ` etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override`
	if p.Indexer != "" {
		script += ` --indexer "$INDEXER_NAME"`
	}
	if p.anyAddress || p.SourceCommand != "" {
		script = `INDEXING_SOURCE=$(<"$SOURCE") ` + script
	} else if p.Source != "" {
		script += ` -d "$SOURCE"`
	}
	return Command{Dir: p.Workspace.Package, Script: script}
}
