package model

import "slices"

// IsBehind reports whether a mirror has a higher epoch of any of the site's lines, which stops every command.
func (s Site) IsBehind(mirrors ...Site) bool {
	for key, line := range s {
		if line.isBehind(key, mirrors) {
			return true
		}
	}
	return false
}

// BeforeEpochs is the epoch of a line that has withdrawals, in a layout that had no epochs.
// Of two such copies, the one that has withdrawn the other's entry has the later decision.
const BeforeEpochs = 1

// Adopt takes each line that is missing here or has a higher epoch there, and the withdrawals of both.
func (s Site) Adopt(other Site) Site {
	next := s.clone()
	for key, theirs := range other {
		ours := s[key]
		isMissing := !ours.Entry.Exists() && ours.Epoch == theirs.Epoch
		wasOverruled := ours.Epoch == BeforeEpochs && theirs.Epoch == BeforeEpochs &&
			theirs.IsWithdrawn(ours.Entry.Body)
		next[key] = ours.join(theirs, isMissing || theirs.Epoch > ours.Epoch || wasOverruled, true)
	}
	return next
}

// AdoptMissing takes each line that this site has never had. Its entry has then come by --from, unless it is held.
func (s Site) AdoptMissing(source Site) Site {
	next := s.clone()
	for key, theirs := range source {
		if _, known := s[key]; !known {
			theirs.Copied = !theirs.Held
			next[key] = Line{}.join(theirs, true, false)
		}
	}
	return next
}

// Candidates returns what --from a site offers: its snapshots, and its seeds.
func (s Site) Candidates(keys ...string) (candidates []Candidate) {
	for _, key := range keys {
		if line := s[key]; line.Entry.Exists() {
			c := line.Entry.Stored()
			c.Copied, c.Unnamed, c.Epoch = true, true, line.Epoch
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// Follow gives a mirror the first's state. It keeps an entry that the first lacks, or that is ahead in the same epoch.
func (s Site) Follow(first Site) Site {
	next := s.clone()
	for key, theirs := range first {
		ours := s[key]
		isAhead := ours.Epoch == theirs.Epoch && ours.Entry.Cut > theirs.Entry.Cut
		next[key] = ours.join(
			theirs,
			!isAhead,
			theirs.Held || theirs.Entry.IsSeed() && theirs.Entry.Cut < ours.Entry.Cut,
		)
	}
	return next
}

// join adds another copy's withdrawals, and if asked takes its entry, hold and epoch.
func (l Line) join(theirs Line, takeTheirs, putBack bool) Line {
	kept := l
	if takeTheirs {
		kept = theirs
	}
	staysWithdrawn := kept.IsWithdrawn(kept.Entry.Body) // a seed, in a layout that had no epochs
	if staysWithdrawn && takeTheirs {
		kept.Entry = Entry{}
	}
	known := l.Withdrawals
	for _, w := range theirs.Withdrawals {
		if !slices.ContainsFunc(known, w.without(kept.Entry.Body).isPartOf) {
			l.Withdrawals = append(slices.Clip(l.Withdrawals), w)
		}
	}
	if staysWithdrawn && !takeTheirs {
		return l
	}
	l.Epoch, l.Held = kept.Epoch, kept.Held
	return l.enter(Record{kept.Entry, putBack}, kept.Copied)
}

func (w Withdrawal) isPartOf(other Withdrawal) bool {
	isMissing := func(b Body) bool { return !slices.Contains(other.Bodies, b) }
	return w.Epoch == other.Epoch && !slices.ContainsFunc(w.Bodies, isMissing)
}

// FollowWithdrawals gives a preview production's entry in the place of each borrowed body that production has withdrawn.
func (s Site) FollowWithdrawals(production Site, isBorrowed func(key string) bool) Site {
	next := s.clone()
	for key, line := range s {
		if theirs := production[key]; theirs.IsWithdrawn(line.Entry.Body) && isBorrowed(key) {
			line.Epoch = max(line.Epoch+1, theirs.Epoch)
			next[key] = line.enter(Record{theirs.Entry, true}, false)
		}
	}
	return next
}
