// Package web holds the reader's side in a browser: a JavaScript reader of
// publications, and a static page made with it that shows one to people.
//
// [Page] is what an [index.Offer] needs to put that page beside its index. [Has]
// tells whether a site has it, so that a later run can keep it current unasked.
// The page is these files, relative to the index:
//
//	index.html                       sealed with its own hash
//	efgit-page/<version>/...         scripts and styles, never changed
//	efgit-page/timeline.json         the latest records of the log
//	efgit-page/timeline/<n>/<m>.json earlier ones
package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/timeline"
)

// ForeignPage means that the index.html there is not efgit's, or was edited. Publish under a --prefix, or remove
// it.
const ForeignPage = "foreign-page"

// A Log returns the records of a merge, oldest first, for the timeline of a site that has no commits.
type Log func(merged *index.Result) []any

// Page returns the page, for an offer. On a branch log is nil, since each push copies the branch's own
// log to the timeline. In a directory with no log, the timeline shows only the entries.
//
// A merge with the page may be refused as [ForeignPage].
func Page(log Log) index.Page { return page{log} }

// Has reports whether site has the page, of this or any other version of efgit.
func Has(ctx context.Context, site index.Site) (bool, error) {
	html, _, err := read(ctx, site, frontFile)
	return isSealed(html), err
}

type page struct{ log Log }

func (p page) Files(ctx context.Context, site index.Site, merged *index.Result) ([]index.File, error) {
	fixed, err := outdated(ctx, site)
	if err != nil {
		return nil, err
	}
	files, err := p.timelineFiles(ctx, site, merged)
	return append(files, fixed...), err
}

func (p page) timelineFiles(ctx context.Context, site index.Site, merged *index.Result) ([]index.File, error) {
	if p.log == nil {
		return timeline.Start(ctx, site)
	}
	head, err := timeline.Read(ctx, site)
	if err != nil {
		return nil, err
	}
	records := p.log(merged)
	if head.IsCurrent() && len(records) == 0 {
		return nil, nil
	}
	// If the directory is a branch's checkout, it no longer follows that log.
	head.Through, head.Pending = "", 0
	for _, record := range records {
		if err := head.Add(record); err != nil {
			return nil, err
		}
	}
	return head.Files()
}

// outdated returns the page's fixed files that site lacks. index.html is last,
// so that in a directory it never names a file that is yet to be written.
func outdated(ctx context.Context, site index.Site) ([]index.File, error) {
	html, exists, err := read(ctx, site, frontFile)
	if err != nil {
		return nil, err
	}
	if exists && !isSealed(html) {
		const problem = "the site has an %s that efgit did not write, or that was edited since"
		return nil, format.Refuse(ForeignPage, problem, frontFile).
			Suggest("Publish under a --prefix of its own, remove that file, or leave out --page (in a project, `efgit init --no-page`).").
			With("path", frontFile)
	}
	front, assets := build()
	var files []index.File
	for _, asset := range assets {
		present, err := site.Has(ctx, asset.Path)
		if err != nil {
			return nil, err
		}
		if !present {
			files = append(files, asset)
		}
	}
	if !bytes.Equal(html, front) {
		files = append(files, index.FileOf(frontFile, front))
	}
	return files, nil
}

// read returns the start of a text file, without what an editor or a checkout on
// Windows adds. No file of ours is near the limit, so one that is cut short is not ours.
func read(ctx context.Context, site index.Site, path string) (text []byte, exists bool, err error) {
	const limit = 1 << 20
	file, err := site.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	text, err = io.ReadAll(io.LimitReader(file, limit))
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), true, err
}
