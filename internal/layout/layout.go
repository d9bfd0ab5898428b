// Package layout says where each file of a publication is on its branch. It does no I/O.
//
// Paths are slash-separated and start at the branch's root, which is "".
// A parameter called preview is a preview's name, or "" for production.
package layout

import (
	"path"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/gitpath"
)

// The names in a publication's folder, beside [index.FileName].
const (
	BodiesDir     = "bodies"
	PreviewsDir   = "previews"
	PageDir       = "efgit-page"
	PageName      = "index.html"
	LedgerName    = "efgit.json"
	WithdrawnName = "efgit-withdrawn.json"
	SummaryName   = "efgit-log.ndjson.gz"
	// ComparisonName is the file in which a preview keeps its difference from production.
	ComparisonName = "efgit-comparison.json"
)

// A Layout is the place of one publication on a branch.
type Layout struct {
	Root string // the folder that the host serves
	Home string // the folder of production's index; Root, or one inside it
}

// New returns the layout for --site-root and --prefix. The prefix may be written with the site root or without it.
func New(siteRoot, prefix string) (Layout, error) {
	root, err := cleanFolder("--site-root", siteRoot)
	if err != nil {
		return Layout{}, err
	}
	home, err := cleanFolder("--prefix", prefix)
	if err != nil {
		return Layout{}, err
	}
	if _, inside := Under(root, home); !inside && home != root {
		home = path.Join(root, home)
	}
	return Layout{Root: root, Home: home}, nil
}

func cleanFolder(flag, given string) (string, error) {
	parts := slices.DeleteFunc(strings.Split(given, "/"), func(part string) bool { return part == "" || part == "." })
	for _, part := range parts {
		if !gitpath.IsPlainName(part) {
			return "", format.Refuse(format.Usage,
				"%s %q is not a folder inside a branch: git does not allow %q", flag, given, part)
		}
		// A publication further up would take these files for its own, and might prune them.
		if part == BodiesDir || part == PreviewsDir || part == PageDir || part == index.ManifestsDir {
			return "", format.Refuse(format.Usage,
				"%s %q has a folder called %q, which is a name that efgit uses itself", flag, given, part).
				Suggest("Choose another folder. A preview is written with `efgit preview publish`, and read with --preview.")
		}
	}
	return strings.Join(parts, "/"), nil
}

// Prefix returns production's folder as a URL has it: relative to the served folder.
func (l Layout) Prefix() string {
	if l.Home == l.Root {
		return ""
	}
	prefix, _ := Under(l.Root, l.Home)
	return prefix
}

// Dir returns the folder of an index.
func (l Layout) Dir(preview string) string {
	if preview == "" {
		return l.Home
	}
	return path.Join(l.Previews(), preview)
}

// Previews returns the folder that holds the previews.
func (l Layout) Previews() string { return path.Join(l.Home, PreviewsDir) }

// Index returns the path of an index.
func (l Layout) Index(preview string) string { return path.Join(l.Dir(preview), index.FileName) }

// Ledger returns the path of the ledger beside an index.
func (l Layout) Ledger(preview string) string { return path.Join(l.Dir(preview), LedgerName) }

// Withdrawn returns the path of the list of withdrawn bodies beside an index.
func (l Layout) Withdrawn(preview string) string { return path.Join(l.Dir(preview), WithdrawnName) }

// Manifest returns the path of the manifest of a generation, or of a stream's seed.
func (l Layout) Manifest(preview, key string) string {
	return path.Join(l.Dir(preview), index.ManifestPath(key))
}

// Summary returns the path of the log from before a compact.
func (l Layout) Summary() string { return path.Join(l.Home, SummaryName) }

// NoJekyll returns the path of the file that stops GitHub Pages from running Jekyll.
func (l Layout) NoJekyll() string { return path.Join(l.Root, ".nojekyll") }

// Resolve returns the file that an entry's body names, and whether that is inside the served folder.
func (l Layout) Resolve(preview, body string) (string, bool) {
	file, ok := index.Resolve(l.Dir(preview), body)
	_, served := Under(l.Root, file)
	return file, ok && served
}

// Sharded returns where a body with this name goes, relative to its index.
// Git rewrites a whole directory listing on each commit, so no directory may grow with the years.
func Sharded(name string) string {
	_, contentHash, _ := index.ParseName(name)
	return path.Join(Shard(contentHash), name)
}

// Shard returns the folder, relative to the index, of every body with this content hash.
func Shard(contentHash string) string {
	digits, _ := format.HashDigits(contentHash)
	return path.Join(BodiesDir, digits[:2])
}

// BodyPaths returns where production may keep the body with this name: sharded, or flat as etherfold writes it.
func (l Layout) BodyPaths(name string) []string {
	return []string{path.Join(l.Home, Sharded(name)), path.Join(l.Home, name)}
}
