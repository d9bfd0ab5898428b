package gitlayout

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/timeline"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// withTimelines adds the log's new records to the page's timeline, in each folder that the commits act on and that has one.
// A timeline that cannot be extended stops nothing, since the next push goes on from where it ends.
func (t *Tip) withTimelines(ctx context.Context, commits []Commit) []Commit {
	dirs := map[string]Event{}
	for _, c := range commits {
		if e := c.Event; e.isLogged() && !e.RemovesPreview() {
			dirs[e.dir()] = e
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		e := dirs[dir]
		w := timelineWriter{tip: t.Under(e.Prefix), preview: e.Preview, dir: dir, commits: commits}
		if keeper := commits[0].Joins; keeper != nil && keeper != t {
			w.keeper = keeper.Under(e.Prefix)
		}
		edits, err := w.edits(ctx)
		if err != nil {
			t.Branch.Warn("the page's timeline is not up to date: %s", format.Explain(err).Problem)
		} else if len(edits) > 0 {
			commits = withFiles(commits, dir, edits)
		}
	}
	return commits
}

// isLogged reports whether the log will show a planned event. A join has no action of its own.
func (e Event) isLogged() bool {
	return e.Action != "" && e.Action != ActionCompact && len(e.Records()) > 0
}

// dir returns the folder of the event's index.
func (e Event) dir() string { return layout.Layout{Home: e.Prefix}.Dir(e.Preview) }

// withFiles puts edits in a folder's last commit, or just before it if that one changes the index, which it must do alone.
func withFiles(commits []Commit, dir string, edits []gittree.Edit) []Commit {
	at := len(commits) - 1
	for commits[at].Event.dir() != dir {
		at--
	}
	if last := commits[at].Event; len(last.Entries) > 0 {
		if at > 0 && commits[at-1].Event.Action == ActionBodies {
			at--
		} else {
			files := Event{Action: ActionBodies, Prefix: last.Prefix, Preview: last.Preview, Time: last.Time}
			commits = slices.Insert(commits, at, Commit{Event: files})
		}
	}
	isReplaced := func(old gittree.Edit) bool {
		return slices.ContainsFunc(edits, func(e gittree.Edit) bool { return e.Path == old.Path })
	}
	commits[at].Edits = append(slices.DeleteFunc(commits[at].Edits, isReplaced), edits...)
	return commits
}

// A timelineWriter plans the timeline of production or of one preview.
type timelineWriter struct {
	tip     *Tip
	keeper  *Tip // that the push joins to a forced branch; or nil
	preview string
	dir     string
	commits []Commit // of the push
}

func (w timelineWriter) edits(ctx context.Context) ([]gittree.Edit, error) {
	head, err := w.head(ctx)
	if err != nil || !head.IsCurrent() {
		return nil, err
	}
	past, follows, err := w.eventsAfter(ctx, head.Through)
	if err != nil {
		return nil, err
	}
	head = head.Settled()
	if !follows {
		head = timeline.New()
	}
	if err := w.add(&head, past); err != nil {
		return nil, err
	}
	settled := len(head.Events)
	pending, err := w.pending(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.add(&head, pending); err != nil {
		return nil, err
	}
	head.Through, head.Pending = w.tip.Commit(), uint(len(head.Events)-settled)
	if w.keeper != nil {
		head.Through = "" // the join has yet to order the two histories
	}
	return w.write(ctx, head)
}

// pending returns the events that the log will have of the push.
func (w timelineWriter) pending(ctx context.Context) (events Events, _ error) {
	for _, c := range slices.Backward(w.commits) {
		if c.Event.isLogged() && c.Event.dir() == w.dir {
			events = append(events, c.Event)
		}
	}
	if w.keeper == nil {
		return events, nil
	}
	// A join has the files of the forced branch, so the log says there which of the keeper's entries that lost.
	stamp := w.commits[0].Event
	join := Event{Time: stamp.Time, Author: stamp.Author, Signed: stamp.Signed, Foreign: true}
	if err := join.compare(ctx, w.tip, w.tip.Git, w.keeper.Git); err != nil || len(join.Entries) == 0 {
		return events, err
	}
	return append(events, join), nil
}

// head returns an empty one if the push starts a timeline or puts one back.
func (w timelineWriter) head(ctx context.Context) (timeline.Head, error) {
	if w.plans(path.Join(w.dir, timeline.Path)) {
		return timeline.New(), nil
	}
	return timeline.Read(ctx, w.tip.Site(w.preview))
}

// plans reports whether the push has an edit of a file already.
func (w timelineWriter) plans(file string) bool {
	isEdit := func(e gittree.Edit) bool { return e.Path == file }
	return slices.ContainsFunc(w.commits, func(c Commit) bool { return slices.ContainsFunc(c.Edits, isEdit) })
}

// eventsAfter returns the events that follow a commit in a straight line.
// After a compaction or a merge, or with no commit, it returns the whole log instead.
func (w timelineWriter) eventsAfter(ctx context.Context, commit string) (_ Events, follows bool, _ error) {
	if commit == "" || w.keeper != nil {
		events, err := w.wholeLog(ctx)
		return events, false, err
	}
	const expected = 4 // the last push and the commit before it, and one of an app
	var commits []*object.Commit
	for c, err := range w.tip.Git.History(ctx, expected) {
		if err != nil {
			return nil, false, err
		}
		if c.Hash.String() == commit {
			events, err := w.tip.Branch.ownEventsOf(ctx, commits)
			return events, true, err
		}
		if len(c.ParentHashes) > 1 {
			break
		}
		commits = append(commits, c)
	}
	return w.eventsAfter(ctx, "")
}

// wholeLog reads nothing for a preview that the push creates, so that no pull request waits for production's history.
func (w timelineWriter) wholeLog(ctx context.Context) (Events, error) {
	if w.keeper == nil && w.preview != "" {
		exists, err := w.tip.Git.Has(ctx, w.tip.Branch.Layout.Index(w.preview))
		if !exists {
			return nil, err
		}
	}
	events, err := w.tip.AllEvents(ctx)
	if err != nil || w.keeper == nil {
		return events, err
	}
	kept, err := w.keeper.AllEvents(ctx)
	return joined(events, kept), err
}

// joined returns two logs as one, in the order that a merge of their commits gives.
func joined(a, b Events) (both Events) {
	inB := map[string]bool{}
	for _, e := range b {
		inB[e.Commit] = true
	}
	a = slices.DeleteFunc(a, func(e Event) bool { return inB[e.Commit] })
	for len(a) > 0 && len(b) > 0 {
		if b[0].Time.After(a[0].Time) {
			both, b = append(both, b[0]), b[1:]
		} else {
			both, a = append(both, a[0]), a[1:]
		}
	}
	return slices.Concat(both, a, b)
}

// add appends the folder's records. A preview that was removed has left its past behind.
// It leaves out the authors' addresses, since a site may be public where its repository is not.
func (w timelineWriter) add(head *timeline.Head, events Events) error {
	for _, e := range slices.Backward(events) {
		if e.Preview != w.preview {
			continue
		}
		if e.RemovesPreview() {
			*head = timeline.New()
			continue
		}
		for _, r := range slices.Backward(e.Records()) {
			r.Author, _, _ = strings.Cut(r.Author, " <")
			if err := head.Add(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// write leaves out the chunks that the branch has already.
func (w timelineWriter) write(ctx context.Context, head timeline.Head) (edits []gittree.Edit, _ error) {
	files, err := head.Files()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		content, err := objectOf(file)
		if err != nil {
			return nil, err
		}
		edit := gittree.Edit{Path: path.Join(w.dir, file.Path), Blob: content.ID, Object: content}
		old, err := w.tip.Git.Blob(ctx, edit.Path)
		if err != nil {
			return nil, err
		}
		if old != edit.Blob || w.plans(edit.Path) {
			edits = append(edits, edit)
		}
	}
	return edits, nil
}
