package gitlayout

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// Entries is an index as history sees it.
type Entries struct {
	List       []index.Entry
	ByKey      map[string]index.Entry
	Unreadable error // why the file is not an index, if it is not
}

func entriesOf(list []index.Entry) Entries {
	found := Entries{List: list, ByKey: make(map[string]index.Entry, len(list))}
	for _, e := range list {
		found.ByKey[e.Key] = e
	}
	return found
}

// Entries reads an index. One that is missing or not valid has no entries, as for a tab.
func (t *Tip) Entries(ctx context.Context, preview string) (Entries, error) {
	blob, err := t.Git.Blob(ctx, t.Branch.Layout.Index(preview))
	if err != nil || blob.IsZero() {
		return Entries{}, err
	}
	return t.Branch.indexes.Get(blob, func() (Entries, int, error) {
		ix, err := t.Index(ctx, preview)
		if format.Reason(err) == index.Unreadable {
			return Entries{Unreadable: err}, 0, nil
		}
		if err != nil {
			return Entries{}, 0, err
		}
		found := entriesOf(ix.Entries())
		// The cache counts in tree entries, which are smaller. A comparison needs two indexes in it, however large.
		const entryWeight = 10
		return found, min(entryWeight*len(found.List), gittree.CacheWeight/4), nil
	})
}

// ChangesSince returns what a commit did to its parents' indexes: first each entry
// that is new or lowered, and then each that was dropped.
// A merge commit that takes an entry unchanged from one parent has not set it.
func (now Entries) ChangesSince(earlier ...Entries) []Fact {
	var facts []Fact
	for _, e := range now.List {
		fact := Fact{Revision: e.Revision()}
		inherited := false
		for _, old := range earlier {
			fact.Lowered = fact.Lowered || old.ByKey[e.Key].Cut() > fact.Cut
			inherited = inherited || old.ByKey[e.Key].Same(e)
		}
		if fact.Lowered || !inherited {
			facts = append(facts, fact)
		}
	}
	lost := map[string]bool{}
	for _, old := range earlier {
		for _, e := range old.List {
			if !now.ByKey[e.Key].Exists() && !lost[e.Key] {
				lost[e.Key] = true
				facts = append(facts, Fact{Revision: e.Revision(), Lost: true})
			}
		}
	}
	return facts
}

// BodyOf returns the file that an entry's body names. Its blob is zero if it is
// not there, and its path is "" if the body is a URL or leads out of the site.
func (t *Tip) BodyOf(ctx context.Context, preview, body string) (gittree.File, error) {
	file, ok := t.Branch.Layout.Resolve(preview, body)
	if !ok {
		return gittree.File{}, nil
	}
	blob, err := t.Git.Blob(ctx, file)
	return gittree.File{Path: file, Blob: blob}, err
}
