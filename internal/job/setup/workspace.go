package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
)

// A Workspace is where the project's JavaScript is, and what builds it. Its paths are from the clone's root.
type Workspace struct {
	Package         string // the folder of the package that depends on etherfold
	Root            string // the folder of the lock file
	ToolVersion     string // of the package manager, if the project's files give one
	NodeVersionFile string // "" if they give none

	tool                      packageManager
	viaCorepack               bool // package.json names the package manager and its version
	locked                    bool
	hasEtherfold              bool
	packageBuilds, rootBuilds bool // each has the script "build"
}

// A manifest is a package.json.
type manifest struct {
	Scripts                       map[string]any
	Dependencies, DevDependencies map[string]any
	PackageManager                string
	Engines, Volta                map[string]any
}

func (c clone) manifest(dir string) (m manifest, err error) {
	name := path.Join(dir, "package.json")
	if err := json.Unmarshal([]byte(cmp.Or(c.read(name), "{}")), &m); err != nil {
		return m, format.Refuse(format.Usage, "%s cannot be read: %v", name, err)
	}
	return m, nil
}

// upFrom yields a folder, and each one above it up to the clone's root.
func upFrom(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != path.Dir(dir) {
			dir = path.Dir(dir)
		}
	}
}

// workspace finds the package that folds. bundle is "" if the user has named none.
func (c clone) workspace(ctx context.Context, bundle string) (w Workspace, err error) {
	w.Package, w.hasEtherfold, err = c.foldingPackage(ctx, bundle)
	if err != nil {
		return w, err
	}
	own, err := c.manifest(w.Package)
	if err != nil {
		return w, err
	}
	w.Root = w.Package
	for dir := range upFrom(w.Package) {
		if len(c.lockers(dir)) > 0 {
			w.Root, w.locked = dir, true
			break
		}
	}
	root, err := c.manifest(w.Root)
	if err != nil {
		return w, err
	}
	w.packageBuilds, w.rootBuilds = own.Scripts["build"] != nil, root.Scripts["build"] != nil
	c.chooseTool(&w, root)
	w.NodeVersionFile, _ = c.declared(w.Package, "node") // actions/setup-node reads each such file
	return w, nil
}

// foldingPackage returns the package that depends on etherfold. Of several, it is the one around the bundle, or else
// around the working directory. If none does, it is the nearest package.
func (c clone) foldingPackage(ctx context.Context, bundle string) (dir string, hasEtherfold bool, err error) {
	var all, folding []string
	for _, name := range c.packageFiles(ctx) {
		dir := path.Dir(name)
		all = append(all, dir)
		m, _ := c.manifest(dir) // a test's fixture may be broken on purpose
		if m.Dependencies["etherfold"] != nil || m.DevDependencies["etherfold"] != nil {
			folding = append(folding, dir)
		}
	}
	start := c.here
	if bundle != "" {
		start = path.Dir(bundle)
	}
	if len(folding) == 0 {
		return cmp.Or(nearest(start, all), "."), false, nil
	}
	if dir := cmp.Or(nearest(start, folding), nearest(c.here, folding)); dir != "" {
		return dir, true, nil
	}
	if len(folding) > 1 {
		return "", false, format.Refuse(format.Usage, "several packages depend on etherfold: %s", strings.Join(folding, ", ")).
			Suggest("Run init in the folder of the one that folds, or give its bundle as -p.")
	}
	return folding[0], true, nil
}

// nearest returns the innermost of some folders that is start or holds it, or "".
func nearest(start string, folders []string) string {
	for dir := range upFrom(start) {
		if slices.Contains(folders, dir) {
			return dir
		}
	}
	return ""
}

// declared returns the nearest file that gives a tool's version, and that version.
// The engines of a package.json come last, since they usually allow many versions.
func (c clone) declared(start, tool string) (file, version string) {
	ownFiles, names := []string{"." + tool + "-version"}, tool
	if tool == "node" {
		ownFiles, names = []string{".nvmrc", ".node-version"}, "node|nodejs"
	}
	listed := regexp.MustCompile(`(?m)^[ \t]*(?:` + names + `)[ \t]+(\S+)`)
	for dir := range upFrom(start) {
		for _, name := range ownFiles {
			if file := path.Join(dir, name); c.has(file) {
				return file, strings.TrimSpace(c.read(file))
			}
		}
		file := path.Join(dir, ".tool-versions") // of asdf and mise
		if match := listed.FindStringSubmatch(c.read(file)); match != nil {
			return file, match[1]
		}
		m, _ := c.manifest(dir)
		if exact, _ := m.Volta[tool].(string); exact != "" {
			return path.Join(dir, "package.json"), exact
		}
	}
	for dir := range upFrom(start) {
		m, _ := c.manifest(dir)
		if allowed, _ := m.Engines[tool].(string); allowed != "" {
			return path.Join(dir, "package.json"), allowed
		}
	}
	return "", ""
}
