package model

import (
	"cmp"
	"math/rand/v2"
)

// IsBusy reports whether a block changes any row. The chain starts at block 1.
func IsBusy(block int64) bool { return block%5 == 1 || block%5 == 2 || block%5 == 4 }

// TakenAt returns the last block up to a cut that changed a row.
func TakenAt(cut int64) int64 {
	for !IsBusy(cut) {
		cut--
	}
	return cut
}

// A Witness knows the rows, or the logs, from one block to another.
type Witness struct {
	From, Cut int64
	WrongAt   int64 // the block of its mistake; 0 if it has none
	HealedAt  int64 // the block that overwrites the mistake; 0 if none does
}

// FlawAt returns the mistake that shows at a cut, or 0.
func (w Witness) FlawAt(cut int64) int64 {
	if cut < w.WrongAt || w.HealedAt != 0 && w.HealedAt <= cut {
		return 0
	}
	return w.WrongAt
}

// CanTell reports whether the witness knows what a body should hold.
func (w Witness) CanTell(b Body) bool {
	if b.IsSeed() {
		return w.From <= b.From && b.Cut <= w.Cut
	}
	return w.From <= b.Cut && b.Cut <= w.Cut
}

// Agrees reports whether the witness gives a body's content.
func (w Witness) Agrees(b Body) bool { return w.CanTell(b) && w.FlawAt(b.Cut) == b.Flaw }

// Differs reports whether the witness shows a body to be other than its own content.
func (w Witness) Differs(b Body) bool { return w.CanTell(b) && !w.Agrees(b) }

// A Database is one generation's rows, and its stream's logs.
type Database struct {
	Generation string
	Rows, Logs Witness
}

// Snapshot returns the database's snapshot, with no history.
func (db Database) Snapshot() Candidate {
	cut := db.Rows.Cut
	return Candidate{Body: Body{db.Generation, TakenAt(cut), cut, db.Rows.FlawAt(cut)}, Witness: db.Rows}
}

// Seed returns the database's seed.
func (db Database) Seed() Candidate {
	cut := db.Logs.Cut
	return Candidate{Body: Body{StreamOf(db.Generation), db.Logs.From, cut, db.Logs.FlawAt(cut)}, Witness: db.Logs}
}

// Stored returns a published entry as a candidate, which has only its own body for a witness.
func (e Entry) Stored() Candidate {
	return Candidate{Body: e.Body, Saved: e.Saved, Witness: Witness{From: e.From, Cut: e.Cut, WrongAt: e.Flaw}}
}

// DrawDatabase returns a database that someone might publish to a site next: honest, wrong, lagging or pruned.
func DrawDatabase(dice *rand.Rand, generation string, s Site) Database {
	line := s[generation]
	steps := []int64{-3, -1, 0, 0, 1, 1, 1, 1, 2, 2, 3, 5}
	cut := max(1, cmp.Or(line.Entry.Cut, s[StreamOf(generation)].Entry.Cut)+steps[dice.IntN(len(steps))])
	rows := Witness{Cut: cut, WrongAt: line.Entry.Flaw}
	switch withdrawn := line.Withdrawn(); dice.IntN(8) {
	case 0, 1:
		rows.WrongAt = 0
	case 2, 3:
		rows.WrongAt = TakenAt(max(1, cut-dice.Int64N(3)))
	case 4, 5:
		if len(withdrawn) > 0 {
			rows.WrongAt = withdrawn[dice.IntN(len(withdrawn))].Flaw
		}
	}
	logs := Witness{Cut: cut, WrongAt: s[StreamOf(generation)].Entry.Flaw}
	if dice.IntN(3) == 0 {
		logs.WrongAt = rows.WrongAt
	}
	if rows.WrongAt != 0 && dice.IntN(6) == 0 {
		rows.HealedAt = TakenAt(rows.WrongAt + 2 + dice.Int64N(3))
	}
	if dice.IntN(5) == 0 {
		rows.From = TakenAt(max(1, cut-dice.Int64N(2)))
	}
	return Database{generation, rows, logs}
}
