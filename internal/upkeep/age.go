package upkeep

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
)

// A lastUse is when an index last named a body, or when the body arrived if none ever did.
type lastUse struct {
	at    time.Time
	order int    // in history, which tells apart commits of the same second
	key   string // the generation or the stream whose entry named it
}

// A place is where an entry is: in a preview or in production for "", and under a generation or a stream.
type place struct{ preview, key string }

// A supersededBody is a body that nothing needs any more.
type supersededBody struct {
	gitlayout.Body
	lastUse
}

// dated returns the bodies with their last use, newest first.
func dated(
	ctx context.Context, tip *gitlayout.Tip, unused []gitlayout.Body, events gitlayout.Events,
) (superseded []supersededBody, _ error) {
	uses, _ := lastUses(tip.Branch.Layout, events)
	history := sync.OnceValues(func() ([]*object.Commit, error) {
		commits, _, err := tip.Git.Since(ctx, "")
		return commits, err
	})
	for _, body := range unused {
		use, known := uses[body.Path]
		if !known { // another tool added it, and no index ever named it
			commits, err := history()
			if err == nil {
				use.at, err = arrival(ctx, tip.Branch, commits, body.Path)
			}
			if err != nil {
				return nil, err
			}
		}
		superseded = append(superseded, supersededBody{body, use})
	}
	slices.SortStableFunc(superseded, func(a, b supersededBody) int {
		return cmp.Or(b.at.Compare(a.at), b.order-a.order)
	})
	return superseded, nil
}

// arrival returns when a file came that the first of the commits, which is the newest, has.
// It bisects, since a prune that runs every week must not fetch the tree of every commit.
func arrival(ctx context.Context, b *gitlayout.Branch, commits []*object.Commit, file string) (time.Time, error) {
	var failed error
	firstWithout := sort.Search(len(commits), func(i int) bool {
		has, err := b.Git.Of(commits[i]).Has(ctx, file)
		failed = cmp.Or(failed, err)
		return !has
	})
	return commits[max(firstWithout-1, 0)].Committer.When, failed
}

// lastUses replays the events. It returns the last use of each body by path, and the body that each entry ends with.
func lastUses(paths layout.Layout, events gitlayout.Events) (map[string]lastUse, map[place]string) {
	uses, named := map[string]lastUse{}, map[place]string{}
	for i, e := range slices.Backward(events) {
		use := func(file, key string) {
			last := uses[file]
			if e.Time.After(last.at) {
				last.at = e.Time
			}
			last.order = len(events) - i
			last.key = cmp.Or(key, last.key)
			uses[file] = last
		}
		for _, s := range e.Superseded {
			// A patch is in use until it leaves its manifest, which only this trailer tells.
			if _, known := uses[s.Path]; !known || isPatch(s.Path) {
				uses[s.Path] = lastUse{at: s.At, key: s.Of}
			}
		}
		for _, body := range e.Added {
			// A body that a restore puts back is as old as it was, unless the operator asked for that very body.
			_, returns := uses[body.Path]
			if !returns || e.Target == index.HashOf(body.Path) {
				use(body.Path, "")
			}
		}
		for _, f := range e.Entries {
			at := place{e.Preview, f.Key()}
			use(named[at], at.key)
			named[at], _ = paths.Resolve(e.Preview, f.Body)
			use(named[at], at.key)
			if f.Lost && !e.Foreign {
				delete(named, at)
			}
		}
		if !e.RemovesPreview() {
			continue
		}
		for at, file := range named {
			if at.preview == e.Preview {
				use(file, at.key)
				delete(named, at)
			}
		}
	}
	return uses, named
}

func isPatch(file string) bool {
	kind, _, _ := index.ParseName(file)
	return kind == index.PatchBody
}
