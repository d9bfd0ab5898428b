// Package page decides when a site gets the page of package web, and what goes on its timeline.
package page

import (
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/web"
)

// For returns the page for an offer. Unless it was asked for, it only keeps current
// a site that has it. A new timeline starts from the branch's log, if b is not nil.
func For(asked bool, b *gitlayout.Branch) index.Page {
	page := web.Page(nil)
	if b != nil {
		page = web.Page(func(ctx context.Context) ([]web.Event, error) { return pastOf(ctx, b) })
	}
	if asked {
		return page
	}
	return kept{page}
}

// A kept page is written only to a site that has it already.
type kept struct{ page index.Page }

func (k kept) Current(ctx context.Context, site index.Site) (bool, error) {
	if has, err := web.Has(ctx, site); !has {
		return true, err
	}
	return k.page.Current(ctx, site)
}

func (k kept) Files(ctx context.Context, site index.Site, merged *index.Result) ([]index.File, error) {
	if has, err := web.Has(ctx, site); !has {
		return nil, err
	}
	return k.page.Files(ctx, site, merged)
}

// pastOf returns production's events, oldest first.
func pastOf(ctx context.Context, b *gitlayout.Branch) ([]web.Event, error) {
	tip, err := b.Tip(ctx)
	if err != nil {
		return nil, err
	}
	var events []web.Event
	for r, err := range tip.Log(ctx, 0) {
		if err != nil {
			return nil, err
		}
		if event, ok := eventOf(r); ok {
			events = append(events, event)
		}
	}
	slices.Reverse(events)
	return events, nil
}

func eventOf(r gitlayout.Record) (web.Event, bool) {
	event := web.Event{Time: r.Time, Generation: r.Generation, Cut: r.Cut}
	switch {
	case r.Preview != "" || r.Generation == "":
		return event, false
	case r.Action == gitlayout.ActionRollback || r.Action == gitlayout.ActionRelease:
		event.Action = r.Action
		return event, true
	}
	_, contentHash, _ := index.ParseName(r.Body)
	event.Hash = format.Short(contentHash)
	return event, r.Publishes()
}

// Record puts a rollback or a release on the timeline of a site that has the page, unless it changes nothing.
func Record(ctx context.Context, d *gitlayout.Draft, act gitlayout.Event) error {
	if !d.Changed() {
		return nil
	}
	now := d.Tip.Branch.Options.Now().UTC().Truncate(time.Millisecond)
	event := web.Event{Time: now, Generation: act.Target, Cut: d.State.Line(act.Target).Entry.Cut(), Action: act.Action}
	files, err := web.Record(ctx, d.Tip.Site(""), event)
	// A damaged timeline must not stand in the way back. The page also learns of a hold from the ledger.
	if format.Reason(err) == web.UnreadableTimeline {
		return nil
	}
	if err != nil {
		return err
	}
	return d.Add(ctx, files...)
}
