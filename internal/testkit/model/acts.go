package model

// correct passes over rules 2 and 4 to 8. A seed that then falls short of the newest good one is left out.
func (l Line) correct(act Act, c Candidate) (Line, Answer) {
	if reason := l.tooShort(act, c); reason != "" && !c.IsSeed() {
		return l, refused("3", reason)
	}
	rule := "--correct"
	if wrong := addNew(l.shownWrong(act, c), l.rivals(act, c)...); len(wrong) > 0 {
		l.Epoch, rule = act.newEpoch(l), "--correct withdraws"
		l = l.withdraw(wrong).withGoodSeed(act)
	}
	if c.OnlyWitness {
		return l, Answer{Rule: rule + " by a witness alone"}
	}
	if reason := l.tooShort(act, c); reason != "" {
		return l, refused("3", reason)
	}
	l.Held, l.Epoch = false, max(l.Epoch, c.Epoch)
	if c.Body == l.Entry.Body {
		return l, Answer{Rule: rule + " and keeps the entry", Outcome: "unchanged"}
	}
	return l.take(act, c), Answer{Rule: rule, Outcome: "published"}
}

// shownWrong returns the past bodies that a correction withdraws.
func (l Line) shownWrong(act Act, c Candidate) (wrong []Body) {
	holdsWrongLogs := false // a seed has all the logs of those before it
	for _, past := range l.published() {
		b := past.Body
		if l.IsWithdrawn(b) || b == c.Body && !c.OnlyWitness {
			continue
		}
		var isWrong bool
		switch {
		case c.Witness.CanTell(b):
			isWrong = c.Witness.Differs(b)
			holdsWrongLogs = isWrong && b.IsSeed()
		case holdsWrongLogs:
			isWrong = true
		case c.OnlyWitness:
		case b.Cut > c.Cut:
			isWrong = act.AllowOlder
		case b.IsSeed() && c.From > b.From: // it could not take that seed's place
		default:
			isWrong = b == l.Entry.Body
		}
		if isWrong {
			wrong = append(wrong, b)
		}
	}
	return wrong
}

// Later returns what a line has published since it was as then, oldest first.
// A body that led up to that point, and has only been put back since, is not later.
func (l Line) Later(then Line) (later []Body) {
	for _, r := range l.Past[len(then.Past):] {
		if !r.PutBack || r.Cut > then.Entry.Cut || then.IsWithdrawn(r.Body) {
			later = addNew(later, r.Body)
		}
	}
	return later
}

// Rollback puts back the entry that a generation had then, withdraws the later ones and the stream's later seeds,
// and holds the generation. To repeat it changes nothing.
func (s Site) Rollback(act Act, generation string, then Site) Site {
	line, target := s[generation], then[generation].Entry
	if line.Held && line.Entry == target {
		return s
	}
	// A mirror's entry above the target is later too, although this site has never had it.
	laterOf := func(key string) []Body {
		later := s[key].Later(then[key])
		for _, site := range append([]Site{s}, act.Mirrors...) {
			if entry := site[key].Entry; entry.Cut > max(target.Cut, then[key].Entry.Cut) {
				later = addNew(later, entry.Body)
			}
		}
		return Withdrawal{Bodies: later}.without(then[key].Entry.Body).Bodies
	}
	next := s.clone()
	undoesRollback := line.IsWithdrawn(target.Body)
	line.Epoch, line.Held = act.newEpoch(line), true
	next[generation] = line.withdraw(laterOf(generation)).enter(Record{target, true}, false)

	stream := StreamOf(generation)
	seeds, seed, later := s[stream], then[stream].Entry, laterOf(stream)
	// A withdrawn seed comes back only along with its withdrawn snapshot.
	comesBack := seed.Exists() && (!seeds.IsWithdrawn(seed.Body) || undoesRollback)
	if len(later) > 0 || comesBack && seeds.Entry != seed {
		seeds.Epoch = act.newEpoch(seeds)
		next[stream] = seeds.withdraw(later).withGoodSeed(act)
	}
	if comesBack {
		next[stream] = seeds.withdraw(later).enter(Record{seed, true}, false)
	}
	return next
}

// Release ends a hold.
func (s Site) Release(generation string) Site {
	next := s.clone()
	if line, known := s[generation]; known {
		line.Held = false
		next[generation] = line
	}
	return next
}

// Promote adds a preview's snapshot and seed where production has no entry. A seed comes only with its own snapshot.
func (s Site) Promote(act Act, generation string, preview Site) (Site, []Answer) {
	snapshot := preview[generation].Entry
	if present := s[generation].Entry; present.Exists() && present.Body != snapshot.Body {
		return s, nil
	}
	var missing []Candidate
	for _, entry := range []Entry{snapshot, preview[StreamOf(generation)].Entry} {
		if entry.Exists() && !s[entry.Key].Entry.Exists() {
			missing = append(missing, entry.Stored())
		}
	}
	return s.Offer(act, missing...)
}

// Rise brings a site that had no epochs under today's rules: a line that has withdrawals takes a new one.
func (s Site) Rise(act Act) Site {
	next := Site{}
	for key, line := range s {
		if len(line.Withdrawals) > 0 {
			line.Epoch = act.newEpoch(line)
		}
		next[key] = line.withGoodSeed(act)
	}
	return next
}
