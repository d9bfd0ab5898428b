package upkeep

import (
	"cmp"
	"context"
	"slices"
	"sort"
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

// A supersededBody is a body that nothing needs any more.
type supersededBody struct {
	gitlayout.Body
	lastUse
	preview string // that holds it
}

// dated returns the bodies with their last use, newest first.
func dated(
	ctx context.Context, tip *gitlayout.Tip, unused []gitlayout.Body, events gitlayout.Events,
) ([]supersededBody, error) {
	b := tip.Branch
	uses := lastUses(b.Layout, events)
	var commits []*object.Commit // read only if another tool has added a body that no index ever named
	superseded := make([]supersededBody, len(unused))
	for i, body := range unused {
		use, known := uses[body.Path]
		if !known {
			var err error
			if commits == nil {
				commits, _, err = tip.Git.Since(ctx, "")
			}
			if err == nil {
				use.at, err = arrival(ctx, b, commits, body.Path)
			}
			if err != nil {
				return nil, err
			}
		}
		_, preview := b.Layout.RoleOf(body.Path)
		superseded[i] = supersededBody{body, use, preview}
	}
	slices.SortStableFunc(superseded, func(a, b supersededBody) int {
		return cmp.Or(b.at.Compare(a.at), b.order-a.order)
	})
	return superseded, nil
}

// arrival finds by bisection when a file came that the first of the commits, which is the newest, has.
func arrival(ctx context.Context, b *gitlayout.Branch, commits []*object.Commit, file string) (time.Time, error) {
	var failed error
	firstWithout := sort.Search(len(commits), func(i int) bool {
		has, err := b.Git.Of(commits[i]).Has(ctx, file)
		failed = cmp.Or(failed, err)
		return !has
	})
	if failed != nil {
		return time.Time{}, failed
	}
	return commits[max(firstWithout-1, 0)].Committer.When, nil
}

// lastUses replays the events, and returns the last use of each body by path.
func lastUses(paths layout.Layout, events gitlayout.Events) map[string]lastUse {
	uses := map[string]lastUse{}
	named := map[gitlayout.Place]string{} // the body that each entry names so far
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
			at := gitlayout.Place{Preview: e.Preview, Key: f.Key()}
			use(named[at], at.Key)
			named[at], _ = paths.Resolve(e.Preview, f.Body)
			use(named[at], at.Key)
			if f.Lost && !e.Foreign {
				delete(named, at)
			}
		}
		if !e.RemovesPreview() {
			continue
		}
		for at, file := range named {
			if at.Preview == e.Preview {
				use(file, at.Key)
				delete(named, at)
			}
		}
	}
	return uses
}

func isPatch(file string) bool {
	kind, _, _ := index.ParseName(file)
	return kind == index.PatchBody
}
