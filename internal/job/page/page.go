// Package page decides when a site gets the page of package web.
package page

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/web"
)

// For returns the page for an offer. Unless it was asked for, it only keeps current a site that has it.
// The log is nil for a branch, which has its own.
func For(asked bool, log web.Log) index.Page {
	if asked {
		return web.Page(log)
	}
	return kept{web.Page(log)}
}

// A kept page is written only to a site that has it already.
type kept struct{ page index.Page }

func (k kept) Files(ctx context.Context, site index.Site, merged *index.Result) ([]index.File, error) {
	if has, err := web.Has(ctx, site); !has {
		return nil, err
	}
	return k.page.Files(ctx, site, merged)
}

// DirectoryLog gives a merge into a directory the records that its commit would have on a branch.
func DirectoryLog(rules index.Rules) web.Log {
	return func(merged *index.Result) (records []any) {
		now := cmp.Or(rules.Now, time.Now()).UTC().Truncate(time.Second)
		e := gitlayout.Event{Time: now, Action: gitlayout.ActionPublish, Corrected: rules.Correct}
		add := func(outcome index.Outcome, entry index.Entry) {
			if outcome == index.Published {
				e.Entries = append(e.Entries, gitlayout.Fact{Revision: entry.Revision()})
			}
		}
		for _, m := range merged.Snapshots {
			add(m.Outcome, index.Entry{Key: m.Key, Snapshot: m.Entry})
		}
		for _, m := range merged.Seeds {
			add(m.Outcome, index.Entry{Key: m.Key, IsSeed: true, Seed: m.Entry})
		}
		if len(e.Entries) == 0 {
			return nil
		}
		for _, r := range slices.Backward(e.Records()) {
			records = append(records, r)
		}
		return records
	}
}
