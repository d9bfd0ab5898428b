package gitlayout

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format/index"
)

// A lastUse is when an index last named a body, or when the body arrived if none ever did.
type lastUse struct {
	at    time.Time
	order int  // in history, which tells apart commits of the same second
	slot  slot // of the entry that named it
}

// A supersededBody is a body that nothing needs any more.
type supersededBody struct {
	Body
	lastUse
	preview string // that holds it
}

// A supersession is a body's last use in a mirror, which a restore records so that the body keeps its age.
type supersession struct {
	Path string    `json:"path"`
	At   time.Time `json:"at"`
	Of   string    `json:"of,omitempty"` // the generation or the stream whose entry named it
}

// String returns the value of a trailer.
func (s supersession) String() string {
	return s.At.UTC().Format(time.RFC3339) + " " + cmp.Or(s.Of, "-") + " " + s.Path
}

// parseSupersession returns one with no path if the trailer is not valid.
func parseSupersession(value string) supersession {
	fields := strings.SplitN(value, " ", 3)
	at, err := time.Parse(time.RFC3339, fields[0])
	if err != nil || len(fields) < 3 {
		return supersession{}
	}
	return supersession{Path: fields[2], At: at, Of: strings.TrimPrefix(fields[1], "-")}
}

func (s supersession) lastUse() lastUse {
	kind, _, _ := index.ParseName(s.Path)
	return lastUse{at: s.At, slot: slot{seed: kind == index.SeedBody, digest: s.Of}}
}

// dated returns the bodies with their last use, newest first.
func (t *Tip) dated(ctx context.Context, unused []Body, events past) ([]supersededBody, error) {
	uses := t.b.lastUses(events)
	var commits []*object.Commit // read only if another tool has added a body that no index ever named
	superseded := make([]supersededBody, len(unused))
	for i, body := range unused {
		use, known := uses[body.Path]
		if !known {
			var err error
			if commits == nil {
				commits, _, err = t.commitsSince(ctx, "")
			}
			if err == nil {
				use.at, err = t.b.arrival(ctx, commits, body.Path)
			}
			if err != nil {
				return nil, err
			}
		}
		_, preview := t.b.layout.RoleOf(body.Path)
		superseded[i] = supersededBody{body, use, preview}
	}
	slices.SortStableFunc(superseded, func(a, b supersededBody) int {
		return cmp.Or(b.at.Compare(a.at), b.order-a.order)
	})
	return superseded, nil
}

// arrival finds by bisection when a file came that the first of the commits, which is the newest, has.
func (b *Branch) arrival(ctx context.Context, commits []*object.Commit, file string) (time.Time, error) {
	var failed error
	firstWithout := sort.Search(len(commits), func(i int) bool {
		blob, err := b.tipOf(commits[i]).blob(ctx, file)
		failed = cmp.Or(failed, err)
		return blob.IsZero()
	})
	if failed != nil {
		return time.Time{}, failed
	}
	return commits[max(firstWithout-1, 0)].Committer.When, nil
}

// lastUses replays the events, and returns the last use of each body by path.
func (b *Branch) lastUses(events past) map[string]lastUse {
	uses := map[string]lastUse{}
	named := map[previewSlot]string{} // the body that each entry names so far
	for i, e := range slices.Backward(events) {
		use := func(file string, by slot) {
			last := uses[file]
			if e.Time.After(last.at) {
				last.at = e.Time
			}
			last.order = len(events) - i
			last.slot = cmp.Or(by, last.slot)
			uses[file] = last
		}
		for _, s := range e.Superseded {
			if _, known := uses[s.Path]; !known {
				uses[s.Path] = s.lastUse()
			}
		}
		for _, body := range e.Added {
			// A body that a restore puts back is as old as it was, unless the operator asked for that very body.
			_, returns := uses[body.Path]
			if !returns || e.Target == hashOf(body.Path) {
				use(body.Path, slot{})
			}
		}
		for _, f := range e.Entries {
			at := previewSlot{e.Preview, f.slot()}
			use(named[at], at.slot)
			named[at], _ = b.layout.Resolve(e.Preview, f.Body)
			use(named[at], at.slot)
		}
		if !e.removesPreview() {
			continue
		}
		for at, file := range named {
			if at.preview == e.Preview {
				use(file, at.slot)
				delete(named, at)
			}
		}
	}
	return uses
}
