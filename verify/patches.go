package verify

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
)

// PatchMismatch means that the patches that a manifest lists do not link up, are not what the list says, or do not
// lead to the entry's rows and cursor.
const PatchMismatch = "patch-mismatch"

// Patches checks the patches that a manifest lists for a snapshot's entry, and returns all faults.
// Each must be there, be what the list says, and move the state digest as it says. The last change
// of each row must be what the entry's snapshot has. A fault of that snapshot is left to [Publication].
func Patches(
	ctx context.Context, site Site, entry index.Entry, list []index.Patch, limits format.Limits,
) ([]Fault, error) {
	c := &chain{site: site, entry: entry, list: list, limits: limits}
	defer c.rows.close()
	for i, patch := range list {
		c.checkLink(i)
		if err := c.Note(patch.Body, BodyMissing, c.readPatch(ctx, i)); err != nil {
			return nil, err
		}
	}
	if len(list) == 0 || c.Faults != nil {
		return c.Faults, nil
	}
	err := c.compare(ctx)
	if IsUnsound(err) {
		return nil, nil
	}
	return c.Faults, err
}

// A chain is the listed patches of one entry, while they are checked.
type chain struct {
	Report
	site   Site
	entry  index.Entry
	list   []index.Patch
	limits format.Limits

	rows     versions
	hasher   digest.Hasher
	declared [][]snapshot.Declaration // by position
	last     *snapshot.Reader
	changed  bool // some patch changes a row
}

// The sides of a chain's rows.
const (
	inPatches   = iota // the place is the patch's position, from 1
	beforeStart        // in the snapshot, up to the oldest state that both its history and a patch have
	afterStart
)

func (c *chain) checkLink(position int) {
	next, what := index.Point{Cut: c.entry.Cut(), Digest: c.entry.Digest}, "the entry is"
	if position+1 < len(c.list) {
		next, what = c.list[position+1].From, "the next patch starts"
	}
	if end := c.list[position].To; end != next {
		c.Fault(PatchMismatch, index.ManifestPath(c.entry.Key),
			"patch %d of the list ends at cut %d with digest %s, and %s at cut %d with digest %s",
			position+1, end.Cut, end.Digest, what, next.Cut, next.Digest)
	}
}

func (c *chain) readPatch(ctx context.Context, position int) error {
	listed := c.list[position]
	kind, contentHash, _ := index.ParseName(listed.Body)
	if kind != index.PatchBody {
		return format.Refuse(PatchMismatch, "it is listed as a patch, and does not have a patch's name")
	}
	var patch *content
	err := BodyOf(c.site, listed.Body, contentHash).read(ctx, c.limits, func(opened *content) (err error) {
		patch = opened
		c.last, err = snapshot.NewPatchReader(patch, c.limits)
		if err != nil {
			return err
		}
		return c.replayPatch(c.last, position)
	})
	// A host may send a file inflated, and its size is then not known.
	if err == nil && patch.isGzip && patch.file.size != listed.Size {
		return format.Refuse(PatchMismatch, "it has %d bytes, and is listed with %d", patch.file.size, listed.Size)
	}
	return err
}

func (c *chain) replayPatch(r *snapshot.Reader, position int) error {
	listed, step := c.list[position], r.Step
	if step.From != listed.From || step.To != listed.To {
		const problem = "it leads from %v to %v, and is listed from %v to %v"
		return format.Refuse(PatchMismatch, problem, step.From, step.To, listed.From, listed.To)
	}
	if processor := c.entry.Snapshot.Processor; r.Head.Processor != processor {
		return format.Refuse(PatchMismatch, "it is of processor %s, and the entry of %s", r.Head.Processor, processor)
	}
	c.declared = append(c.declared, r.Entities)
	from, _ := digest.Parse(step.From.Digest)
	replaced, _ := digest.Parse(step.Replaced)
	to := from.Minus(replaced)
	err := eachChange(r, func(_ int64, change snapshot.Change) error {
		v := version{inPatches, uint64(position + 1), hashMark(&c.hasher, change)}
		to = to.Plus(v.hash())
		c.changed = true
		return c.rows.add(change, v)
	})
	if err == nil && to.String() != step.To.Digest {
		return format.Refuse(PatchMismatch, "its rows lead to the state digest %s, and it says %s", to, step.To.Digest)
	}
	return err
}

// compare checks that a tab which takes the patches ends as one that installs the snapshot.
func (c *chain) compare(ctx context.Context) error {
	entry, last := c.entry.Snapshot, c.list[len(c.list)-1].Body
	if leadsTo := c.last.Step.Snapshot; leadsTo != entry.ContentHash {
		c.Fault(PatchMismatch, last, "it leads to the snapshot %s, and the entry is %s", leadsTo, entry.ContentHash)
		return nil
	}
	start := index.Point{Cut: math.MaxInt64}
	if i := slices.IndexFunc(c.list, func(p index.Patch) bool { return p.From.Cut >= entry.Floor }); i >= 0 {
		start = c.list[i].From
	}
	err := ReadSnapshot(ctx, BodyOf(c.site, entry.Body, entry.ContentHash), c.limits, func(r *snapshot.Reader) error {
		if r.Head != c.last.Head {
			c.Fault(PatchMismatch, last, "its cursor, floor or takenAt is not that of the entry's snapshot")
		}
		for i, declared := range c.declared {
			if declared != nil && !reflect.DeepEqual(declared, r.Entities) {
				c.Fault(PatchMismatch, c.list[i].Body, "it does not declare the entities as the entry's snapshot does")
			}
		}
		if !c.changed && r.Head.TakenAt.Number <= start.Cut {
			return nil // neither has a change to compare, as after idle hours
		}
		return eachChange(r, func(block int64, change snapshot.Change) error {
			v := version{beforeStart, uint64(block + 1), hashMark(&c.hasher, change)}
			if block > start.Cut {
				v.side = afterStart
			}
			return c.rows.add(change, v)
		})
	})
	if err != nil {
		return err
	}
	return c.compareRows(start)
}

// compareRows finds each patch that leaves a row otherwise than the snapshot has it, and changes that no patch has.
func (c *chain) compareRows(start index.Point) error {
	wrong, leftOut := make([]int, len(c.list)), 0
	var atStart digest.Sum
	err := c.rows.eachRow(func(last [3]version) error {
		atStart = atStart.Plus(last[beforeStart].hash())
		patched, installed := last[inPatches], last[afterStart]
		if installed.place == 0 {
			installed = last[beforeStart]
		}
		switch {
		case patched.place > 0 && patched.mark != installed.mark:
			wrong[patched.place-1]++
		case patched.place == 0 && last[beforeStart].mark != installed.mark:
			leftOut++
		}
		return nil
	})
	for i, count := range wrong {
		if count > 0 {
			const problem = "it leaves %d of its rows otherwise than the entry's snapshot has them"
			c.Fault(PatchMismatch, c.list[i].Body, problem, count)
		}
	}
	// The history says what a tab held at the start only if it has that state's digest.
	if leftOut > 0 && atStart.String() == start.Digest {
		const problem = "no patch names %d of the rows that the entry's snapshot changes after cut %d"
		c.Fault(PatchMismatch, index.ManifestPath(c.entry.Key), problem, leftOut, start.Cut)
	}
	return err
}
