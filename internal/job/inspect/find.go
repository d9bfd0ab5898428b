// Package inspect finds the snapshots that `efgit show` and `efgit diff` name, reads their rows, and compares them.
//
// A name is the file or URL of a body or an index, or else one in a publication:
//
//	production, pr-42         its latest generation
//	main, 9bcf, pr-42:9bcf    a generation, by a label or the start of its digest
//	4f1c2a7                   what that commit published
//	NAME@4f1c2a7, NAME@TIME   any of the first two kinds, as it was then
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/verify"
)

const production = layout.Production

// A Finder finds snapshots. It opens the publication only if one is in it, and must be closed.
type Finder struct {
	Location  published.Location
	Preview   string // in which a generation is looked for, unless its name says where
	ParseTime func(string) (time.Time, error)
	Warn      func(format.Warning)

	publication *published.Publication
}

// A Snapshot is a body, with a name for people.
type Snapshot struct {
	Name string
	Body verify.Body

	revision index.Revision // zero for a body that was named by its file
}

// Close closes the publication.
func (f *Finder) Close() {
	if f.publication != nil {
		f.publication.Close()
	}
}

func (f *Finder) open(ctx context.Context) (err error) {
	if f.publication == nil {
		f.publication, err = f.Location.Open(ctx)
	}
	return err
}

func (f *Finder) limits() format.Limits { return f.Location.Branch.Limits }

// Find returns the snapshot that a name stands for. For "" it is the latest generation's.
func (f *Finder) Find(ctx context.Context, name string) (Snapshot, error) {
	if f.isLocation(ctx, name) {
		return f.atLocation(ctx, name)
	}
	if err := f.open(ctx); err != nil {
		return Snapshot{}, err
	}
	found, err := f.named(ctx, name)
	if err != nil {
		return Snapshot{}, err
	}
	return found, f.warnIfWithdrawn(ctx, found)
}

func (f *Finder) named(ctx context.Context, name string) (Snapshot, error) {
	if name, when, isPast := strings.Cut(name, "@"); isPast {
		return f.inThePast(ctx, name, when)
	}
	preview, generation := f.split(ctx, f.publication, name)
	found, err := inPublication(ctx, f.publication, preview, generation, cmp.Or(preview, production))
	isUnknown := format.Reason(err) == gitlayout.UnknownGeneration || errors.Is(err, fs.ErrNotExist)
	switch {
	case !isUnknown || name == "":
		return found, err
	case name == preview && errors.Is(err, fs.ErrNotExist):
		return found, fmt.Errorf("%s is neither a preview nor a label: %w", name, err)
	case !isHex(name) || name == preview || f.publication.Tip == nil:
		return found, err
	}
	found, err = f.atCommit(ctx, "", name)
	if format.Reason(err) == gitlayout.UnknownCommit {
		return found, format.Refuse(gitlayout.UnknownGeneration,
			"%s is neither a generation nor a commit of %s", name, f.publication.Name).
			Suggest("`efgit log` lists both.")
	}
	return found, err
}

func isHex(name string) bool { return strings.Trim(strings.ToLower(name), "0123456789abcdef") == "" }

// isLocation takes what looks like a path for one, unless it is a name such as release/v1, or ends in a time or a commit.
func (f *Finder) isLocation(ctx context.Context, name string) bool {
	if verify.IsURL(name) || holdsSnapshot(name) {
		return true
	}
	_, err := os.Stat(name)
	looksLikePath := err == nil || strings.ContainsAny(name, `/\`) || strings.HasSuffix(name, ".gz")
	if !looksLikePath || f.isPast(name) {
		return false
	}
	label, _, _ := strings.Cut(name, "@")
	if f.open(ctx) != nil {
		return true
	}
	isName := name == production || f.isLabel(ctx, f.publication, strings.TrimPrefix(label, production+":"))
	return !isName && !hasPreview(ctx, f.publication, name)
}

// holdsSnapshot is false of a folder with no index, such as a project's docs beside a label of that name.
func holdsSnapshot(path string) bool {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		_, err = os.Stat(filepath.Join(path, index.FileName))
	}
	return err == nil
}

func (f *Finder) isPast(name string) bool {
	_, when, _ := strings.Cut(name, "@")
	_, err := f.ParseTime(when)
	return err == nil || when != "" && isHex(when)
}

// split returns where a name points, and the generation that it names there, if any.
// A word is a preview's name before it is a label, and a label before it is the start of a digest.
func (f *Finder) split(ctx context.Context, p *published.Publication, name string) (preview, generation string) {
	where, generation, saysWhere := strings.Cut(name, ":")
	switch {
	case name == "":
		return f.Preview, ""
	case name == production && f.isLabel(ctx, p, name): // of a git branch; "production:" is still the latest
		return "", name
	case where == production:
		return "", generation
	case saysWhere || hasPreview(ctx, p, name):
		return where, generation
	case isHex(name) || f.isLabel(ctx, p, name):
		return f.Preview, name
	}
	return name, ""
}

// hasPreview and isLabel leave an error to the reading that follows them.
func hasPreview(ctx context.Context, p *published.Publication, name string) bool {
	site, err := p.Site(name)
	if err != nil {
		return false
	}
	_, err = verify.ReadIndex(ctx, site, p.Limits)
	return err == nil || format.Reason(err) != ""
}

func (f *Finder) isLabel(ctx context.Context, p *published.Publication, name string) bool {
	catalog, err := p.Catalog(ctx, f.Preview)
	return err == nil && catalog.Ledger.Labels[name] != ""
}
