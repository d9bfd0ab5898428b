// Package export writes a branch's site, or one generation of it, to a folder.
package export

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
)

// The reasons for which an export is refused.
const (
	// EmptySite means that the branch has no file to export.
	EmptySite = "empty-site"
	// UnsafePath means that a file on the branch has a name that is not safe to write to a folder.
	UnsafePath = "unsafe-path"
	// NotEmpty means that the folder to export to has files in it.
	NotEmpty = "not-empty"
)

// Options say what to export, and where.
type Options struct {
	Dir        string // new or empty
	Generation string // a label or the start of a digest; "" for the whole site
	MaxSize    int64  // 0 for no limit
	Limits     format.Limits
}

// A Result is what was written.
type Result struct {
	Commit     string `json:"commit"`
	Generation string `json:"generation,omitempty"`
	Dir        string `json:"dir"`
	Files      int    `json:"files"`
	Bytes      int64  `json:"bytes"`
}

type exporter struct {
	Options
	result Result
}

// Run exports a tip. After an error the folder is as it was.
func Run(ctx context.Context, tip *gitlayout.Tip, o Options) (*Result, error) {
	e := &exporter{o, Result{Commit: tip.Commit(), Dir: o.Dir}}
	err := FillOrUndo(o.Dir, func() error {
		if o.Generation != "" {
			return e.writeGeneration(ctx, tip.Site(""))
		}
		return e.writeSite(ctx, tip)
	})
	if err != nil {
		return nil, err
	}
	return &e.result, nil
}

// writeSite leaves out, with a warning, links, submodules, and names that git itself would not check out.
func (e *exporter) writeSite(ctx context.Context, tip *gitlayout.Tip) error {
	b := tip.Branch
	files, err := tip.Git.FilesNoting(ctx, b.Layout.Root, func(file string) {
		const text = "%s is left out: it is a link, a submodule, or has a name that git would not check out"
		b.Warn(text, strings.TrimPrefix(file, "/"))
	})
	if err != nil {
		return err
	}
	if len(files) == 0 { // deploying that would wipe the site
		return format.Refuse(EmptySite, "commit %s has no files in the served folder", format.Short(tip.Commit())).
			Suggest("Check --site-root.")
	}
	if err := b.Git.Fetch(ctx, files); err != nil {
		return err
	}
	for _, f := range files {
		r, _, err := b.Git.Blob(ctx, f.Blob)
		if err != nil {
			return err
		}
		served, _ := layout.Under(b.Layout.Root, f.Path)
		if err := errors.Join(e.add(served, r), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

// add writes one file. The folder started empty and gets no links, so a local path stays inside it.
func (e *exporter) add(path string, content io.Reader) error {
	local, err := filepath.Localize(path)
	if err != nil {
		return format.Refuse(UnsafePath, "the branch has the path %q, which cannot be a file here", path).
			Suggest("Rename it on the branch.")
	}
	limited := e.MaxSize > 0
	room := e.MaxSize - e.result.Bytes
	if limited {
		content = io.LimitReader(content, room+1)
	}
	size, err := CreateFile(filepath.Join(e.Dir, local), content)
	if err != nil {
		return err
	}
	if limited && size > room {
		return format.Refuse(format.TooLarge, "the site is larger than %s", humanize.Bytes(uint64(e.MaxSize))).
			Suggest("Make room with `efgit prune`, or raise --max-site-size.")
	}
	e.result.Files++
	e.result.Bytes += size
	return nil
}
