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
	for dir := range upFrom(w.Root) {
		ownFile := strings.TrimSpace(c.read(path.Join(dir, "."+w.tool.name+"-version")))
		w.ToolVersion = cmp.Or(w.ToolVersion, ownFile, c.listedVersion(dir, w.tool.name))
	}
	w.ToolVersion = cmp.Or(w.ToolVersion, root.versionOf(w.tool.name))
	if w.tool.name == pnpm.name {
		w.ToolVersion = cmp.Or(w.ToolVersion, pnpmThatReads(c.read(path.Join(w.Root, pnpm.lockFiles[0]))))
	}
}

// pnpmThatReads returns a major version of pnpm that reads a lock file, or "" for the newest.
func pnpmThatReads(lockFile string) string {
	match := regexp.MustCompile(`(?m)^lockfileVersion: ['"]?(\d+)`).FindStringSubmatch(lockFile)
	if match == nil {
		return ""
	}
	return map[string]string{"5": "7", "6": "8", "9": "10"}[match[1]]
}

// UsesBun reports whether the project needs Bun, which has an action of its own.
func (w Workspace) UsesBun() bool { return w.tool.name == bun.name }

// getTool returns the line that installs the package manager, or "" if the runner has it.
func (w Workspace) getTool() string {
	switch {
	case w.viaCorepack:
		return "npm install --global corepack\n" // Node.js no longer comes with it
	case w.UsesBun(), w.tool.name == npm.name && w.ToolVersion == "":
		return ""
	}
	return "npm install --global " + shellquote.Join(w.tool.name+"@"+cmp.Or(w.ToolVersion, "latest")) + "\n"
}

// build returns the command that installs and builds, for a project that gives none.
func (w Workspace) build() Command {
	script := w.tool.name + " run build"
	inside := strings.TrimPrefix(w.Package, w.Root+"/")
	switch {
	case w.Package == w.Root:
	case w.packageBuilds && w.tool.name == pnpm.name:
		// The dots add the packages that it depends on.
		script = "pnpm --filter '{" + inside + "}...' run build"
	case w.packageBuilds && !w.rootBuilds:
		script = "cd " + shellquote.Join(inside) + " && " + script
	}
	return Command{Dir: w.Root, Script: w.getTool() + w.tool.install + "\n" + script}
}
