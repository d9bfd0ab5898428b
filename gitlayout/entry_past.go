package gitlayout

import (
	"context"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// A pastEntry is an entry that production has had, as the log tells of it.
type pastEntry struct {
	entryFact
	commit string
	time   time.Time
}

// pastEntries returns every entry that production has had in some slots, oldest first.
// A body appears twice if a rollback or a restore set it again.
func (t *Tip) pastEntries(ctx context.Context, slots ...slot) (map[slot][]pastEntry, error) {
	found := map[slot][]pastEntry{}
	for e, err := range t.events(ctx, wholeHistory) {
		if err != nil {
			return nil, err
		}
		for _, fact := range e.Entries {
			if e.Preview == "" && !fact.Lost && fact.contentHash() != "" && slices.Contains(slots, fact.slot()) {
				found[fact.slot()] = append(found[fact.slot()], pastEntry{fact, e.Commit, e.Time})
			}
		}
	}
	current, err := t.entries(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, s := range slots {
		slices.Reverse(found[s])
		// The log misses an entry that was set by amending one of efgit's commits.
		e, exists := current.bySlot[s]
		isLogged := len(found[s]) > 0 && found[s][len(found[s])-1].Body == e.body()
		if exists && !isLogged && e.fact().contentHash() != "" {
			found[s] = append(found[s], pastEntry{e.fact(), t.Commit(), e.saved()})
		}
	}
	return found, nil
}

// firstOfEach keeps only the first publication of each body.
func firstOfEach(past []pastEntry) []pastEntry {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(past), func(p pastEntry) bool {
		isRepeat := seen[p.contentHash()]
		seen[p.contentHash()] = true
		return isRepeat
	})
}

// learnDigest reads the body of a past entry that has no digest.
// The digest stays empty if that body is not sound, or is only in an archive.
func (t *Tip) learnDigest(ctx context.Context, p *pastEntry) error {
	if p.Digest != "" {
		return nil
	}
	holder, _, err := t.entryAt(ctx, *p)
	if err != nil {
		return err
	}
	if holder == nil {
		holder = t // a compact keeps the bodies that were not pruned
	}
	p.entryFact, err = holder.factFromBody(ctx, "", p.entryFact)
	return err
}

// entryAt returns the commit of a past entry, and the whole entry. The tip is nil if that commit is only in an archive.
func (t *Tip) entryAt(ctx context.Context, p pastEntry) (*Tip, entry, error) {
	id := plumbing.NewHash(p.commit)
	for c, err := range t.commits(ctx, wholeHistory) {
		if err != nil {
			return nil, entry{}, err
		}
		if c.Hash == id {
			then := t.b.tipOf(c)
			in, err := then.entries(ctx, "")
			return then, in.bySlot[p.slot()], err
		}
	}
	return nil, entry{}, nil
}
