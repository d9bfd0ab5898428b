// Package web holds the reader's side in a browser: a JavaScript reader of
// publications, and a static page made with it that shows one to people.
//
// [Page] is what an [index.Offer] needs to put that page beside its index. [Has]
// tells whether a site has it, so that a later run can keep it current unasked.
// The page is these files, relative to the index:
//
//	index.html                       sealed with its own hash
//	efgit-page/<version>/...         scripts and styles, never changed
//	efgit-page/timeline.json         the latest publications
//	efgit-page/timeline/<n>/<m>.json earlier ones, never changed
package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// The reasons for which a page is refused.
const (
	ForeignPage        = "foreign-page"
	UnreadableTimeline = "unreadable-timeline"
)

// Page returns the page, for an offer. past gives the site's earlier
// publications, in any order. It is called only when the site has no timeline
// yet, and may be nil.
//
// A merge with the page is refused as [ForeignPage] if the site has an
// index.html that efgit did not write, or that was edited since.
func Page(past func(context.Context) ([]Event, error)) index.Page {
	return page{past}
}

// Has reports whether site has the page, of this or any other version of efgit.
func Has(ctx context.Context, site index.Site) (bool, error) {
	html, _, err := read(ctx, site, frontFile)
	return isSealed(html), err
}

// Record returns the files that put an event on a site's timeline, and that bring its page up to date.
// It is for an act that merges nothing, such as a rollback. A site with no page or no timeline gets no files.
func Record(ctx context.Context, site index.Site, event Event) ([]index.File, error) {
	hasPage, err := Has(ctx, site)
	if err != nil || !hasPage {
		return nil, err
	}
	hasTimeline, err := site.Has(ctx, timelineFile)
	if err != nil || !hasTimeline {
		return nil, err
	}
	return page{}.filesWith(ctx, site, []Event{event})
}

type page struct {
	past func(context.Context) ([]Event, error)
}

func (page) Current(ctx context.Context, site index.Site) (bool, error) {
	if files, err := outdated(ctx, site); err != nil || len(files) > 0 {
		return false, err
	}
	return site.Has(ctx, timelineFile)
}

func (p page) Files(ctx context.Context, site index.Site, merged *index.Result) ([]index.File, error) {
	return p.filesWith(ctx, site, publicationsOf(merged))
}

func (p page) filesWith(ctx context.Context, site index.Site, events []Event) ([]index.File, error) {
	files, err := outdated(ctx, site)
	if err != nil {
		return nil, err
	}
	timeline, err := p.extendTimeline(ctx, site, events)
	return append(timeline, files...), err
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
			Suggest("Publish under a --prefix of its own, remove that file, or leave out --page.").
			With("path", frontFile)
	}
	built, err := build()
	if err != nil {
		return nil, err
	}
	var files []index.File
	for _, asset := range built.assets {
		present, err := site.Has(ctx, asset.Path)
		if err != nil {
			return nil, err
		}
		if !present {
			files = append(files, asset)
		}
	}
	if !bytes.Equal(html, built.front) {
		files = append(files, index.FileOf(frontFile, built.front))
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
