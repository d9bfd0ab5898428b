package publication_test

// This file turns the model's values into the product's, and compares the two.

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/model"
)

// Making these anew each time would take most of the test's time.
var (
	entries = map[model.Entry]index.Entry{{}: {}}
	bodies  = map[string]model.Body{"": {}} // by content hash
)

func hour(n int64) time.Time { return time.Unix(n*3600, 0).UTC() }

func entryOf(e model.Entry) index.Entry {
	if entry, known := entries[e]; known {
		return entry
	}
	hash, saved := fmt.Sprint(e.Body), format.Time(hour(e.Saved))
	entry := index.Entry{Key: e.Key, IsSeed: e.IsSeed(), Digest: "digest"}
	if e.IsSeed() {
		coverage := index.Coverage{FromBlock: e.From, ToBlock: e.Cut}
		entry.Seed = index.Seed{Stream: e.Key, Body: hash, ContentHash: hash, Coverage: coverage, SavedAt: saved}
	} else {
		entry.Snapshot = index.Snapshot{
			Stream: model.StreamOf(e.Key), Body: hash, ContentHash: hash,
			TakenAt: format.Block{Number: model.TakenAt(e.Cut)}, Floor: e.From, Cut: e.Cut, SavedAt: saved,
		}
	}
	entries[e], bodies[hash] = entry, e.Body
	return entry
}

func revisionOf(b model.Body) index.Revision { return entryOf(model.Entry{Body: b}).Revision() }

// candidateOf sets made when the rules ask for the candidate's body.
func candidateOf(c model.Candidate, act model.Act, made *bool) publication.Candidate {
	if c.Saved == 0 {
		c.Saved = act.Now
	}
	whole := entryOf(model.Entry{Body: c.Body, Saved: c.Saved})
	offered := publication.Candidate{
		Entry: whole.At(""), Witness: witness(c.Witness), Copied: c.Copied, Epoch: c.Epoch,
		Patience: time.Duration(act.SkipIdle) * time.Hour,
		Make: func() (index.Entry, error) {
			*made = true
			return whole, nil
		},
	}
	offered.Entry.Snapshot.ContentHash, offered.Entry.Seed.ContentHash, offered.Entry.Digest = "", "", ""
	switch {
	case c.OnlyWitness:
		offered.Entry, offered.Make = index.Entry{Key: c.Key, IsSeed: true}, nil
	case c.IsSeed():
		offered.Patience = time.Duration(act.SeedEvery) * time.Hour
	case c.Unnamed:
		offered.Need = index.UnlessOlder
	case c.OfAnother:
		offered.Need = index.Incidental
	}
	return offered
}

type witness model.Witness

func (w witness) Compare(entry index.Entry) error {
	switch w.verdict(entry.Revision()) {
	case index.Unknown:
		return format.Refuse(index.NotCompared, "cannot tell")
	case index.Differs:
		return format.Refuse(index.Contradicts, "differs")
	}
	return nil
}

func (w witness) Judge(revisions []index.Revision) (verdicts []index.Verdict, _ error) {
	for _, r := range revisions {
		verdicts = append(verdicts, w.verdict(r))
	}
	return verdicts, nil
}

func (w witness) verdict(r index.Revision) index.Verdict {
	switch b := bodies[r.ContentHash]; {
	case r.Digest == "" || !model.Witness(w).CanTell(b):
		return index.Unknown
	case model.Witness(w).Agrees(b):
		return index.Agrees
	}
	return index.Differs
}

// A past is a log that has recorded no digest at odd cuts, as an older release's would not.
type past struct {
	site   model.Site
	isLost func(model.Body) bool
}

func (p past) Revisions(key string) (revisions []index.Revision, _ error) {
	for _, record := range p.site[key].Past {
		r := revisionOf(record.Body)
		r.Time = hour(record.Saved)
		if r.Cut%2 == 1 {
			r.Digest = ""
		}
		revisions = append(revisions, r)
	}
	return revisions, nil
}

func (p past) WithDigest(r index.Revision) (index.Revision, error) {
	r.Digest = "digest"
	return r, nil
}

func (p past) Entry(r index.Revision) (index.Entry, error) {
	if p.isLost(bodies[r.ContentHash]) {
		return index.Entry{}, nil
	}
	return entryOf(model.Entry{Body: bodies[r.ContentHash], Saved: r.Time.Unix() / 3600}), nil
}

func actOf(act model.Act, log model.Site, mirrors []*site) publication.Act {
	a := publication.Act{
		Now: hour(act.Now), RealTime: time.Unix(act.RealTime, 0), AllowOlder: act.AllowOlder,
		Past: past{log, act.IsLost},
	}
	for _, mirror := range mirrors {
		a.Mirrors = append(a.Mirrors, publication.Mirror{Name: mirror.name, State: mirror.state})
	}
	return a
}

// stored returns a state as the next command would read it.
func stored(s publication.State) publication.State {
	if !s.WithdrawalsChanged() {
		return s
	}
	return restored(s, func(*publication.Line) {})
}

func restored(s publication.State, change func(*publication.Line)) publication.State {
	lines := slices.Collect(s.Lines())
	for i := range lines {
		change(&lines[i])
	}
	return publication.Stored(lines, nil, nil, s.Withdrawals)
}

func withdrawnOf(s model.Site) map[string][]model.Body {
	all := map[string][]model.Body{}
	for key, line := range s {
		if len(line.Withdrawals) > 0 {
			all[key] = line.Withdrawn()
		}
	}
	return all
}

// check requires a state to say all that the model does, and no more.
func (h *history) check(what string, got publication.State, want model.Site) {
	lines := 0
	for line := range got.Lines() {
		lines++
		w := want[line.Key]
		isHeld := line.Hold != nil
		sameEntry := line.Entry.At("") == entryOf(w.Entry).At("") && (line.Copied == w.Copied || !w.Entry.Exists())
		if !sameEntry || line.Epoch != w.Epoch || isHeld != w.Held || isHeld && line.Hold.Entry.Cut != w.Entry.Cut {
			h.fail("%s:\n got %+v\nwant %+v", what, line, w)
		}
		if line.Withdrawn.Count > 0 || len(w.Withdrawals) > 0 {
			h.checkWithdrawn(what, got, line, w)
		}
	}
	if lines != len(want) {
		h.fail("%s: got %d lines, want %+v", what, lines, want)
	}
}

func (h *history) checkWithdrawn(what string, got publication.State, line publication.Line, want model.Line) {
	withdrawn := want.Withdrawn()
	same := line.Withdrawn.Count == len(withdrawn)
	for _, b := range withdrawn {
		is, err := got.IsWithdrawn(revisionOf(b))
		same = same && is && err == nil
	}
	if !same {
		list, _ := got.Withdrawals()
		text, _ := json.Marshal(list)
		h.fail("%s, the withdrawals of %s:\n got %s\nwant %+v", what, line.Key, text, want.Withdrawals)
	}
}
