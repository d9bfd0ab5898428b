package publish

import (
	"context"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/web"
)

// PageFor returns the page for an offer. Unless it was asked for, it only keeps
// current a site that has it. A new timeline starts from the branch's log, if there is a branch.
func PageFor(asked bool, b *gitlayout.Branch) index.Page {
	page := web.Page(nil)
	if b != nil {
		page = web.Page(func(ctx context.Context) ([]web.Event, error) { return timelineOf(ctx, b) })
	}
	if asked {
		return page
	}
	return keptPage{page}
}

type keptPage struct{ page index.Page }

func (k keptPage) Current(ctx context.Context, site index.Site) (bool, error) {
	if has, err := web.Has(ctx, site); !has {
		return true, err
	}
	return k.page.Current(ctx, site)
}

func (k keptPage) Files(ctx context.Context, site index.Site, merged *index.Result) ([]index.File, error) {
	if has, err := web.Has(ctx, site); !has {
		return nil, err
	}
	return k.page.Files(ctx, site, merged)
}

func timelineOf(ctx context.Context, b *gitlayout.Branch) ([]web.Event, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	var events []web.Event
	for r, err := range tip.Log(ctx, 0) {
		if err != nil {
			return nil, err
		}
		if r.Publishes() && r.Preview == "" {
			events = append(events, web.Event{Time: r.Time, Generation: r.Generation, Cut: r.Cut})
		}
	}
	return events, nil
}
