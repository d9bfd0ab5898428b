package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/tool/extsort"
)

// PatchMismatch means that the patches that a manifest lists do not link up, are not what the list says, or do not
// lead to the entry's rows and cursor.
const PatchMismatch = "patch-mismatch"

// ReadSnapshot gives use a snapshot's reader, and then checks the body's hash.
func ReadSnapshot(ctx context.Context, body Body, limits format.Limits, use func(*snapshot.Reader) error) error {
	return body.readSnapshot(ctx, limits, use)
}

// Patches checks the patches that a manifest lists for a snapshot's entry, and returns all faults.
// Each must be there, be what the list says, and move the state digest as it says. The last change
// of each row must be what the entry's snapshot has. A fault of that snapshot is left to [Publication].
func Patches(
	ctx context.Context, site Site, entry index.Entry, list []index.Patch, limits format.Limits,
) ([]Fault, error) {
	if len(list) == 0 {
		return nil, nil
	}
	c := &chain{site: site, entry: entry, list: list, limits: limits}
	defer c.changes.Close()
	c.checkLinks()
	for i, patch := range list {
		if err := c.report.note(patch.Body, BodyMissing, c.readPatch(ctx, i)); err != nil {
			return nil, err
		}
	}
	if c.report.Faults != nil {
		return c.report.Faults, nil
	}
	err := c.compare(ctx)
	if IsUnsound(err) {
		return nil, nil
	}
	return c.report.Faults, err
}

// A chain is the listed patches of one entry, while they are checked.
type chain struct {
	site   Site
	entry  index.Entry
	list   []index.Patch
	limits format.Limits

	report   Report
	hasher   digest.Hasher
	changes  extsort.Sorter[hashedChange] // the place is a patch's position, or beyond them all in the snapshot
	changed  bool                         // some patch changes a row
	declared [][]snapshot.Declaration     // by position
	last     *snapshot.Reader
}

func mismatch(problem string, args ...any) error {
	return format.Refuse(PatchMismatch, problem, args...)
}

func (c *chain) fault(path, problem string, args ...any) {
	c.report.fault(PatchMismatch, path, fmt.Sprintf(problem, args...))
}

func (c *chain) checkLinks() {
	for i, patch := range c.list {
		next, what := index.Point{Cut: c.entry.Cut(), Digest: c.entry.Digest}, "the entry is"
		if i+1 < len(c.list) {
			next, what = c.list[i+1].From, "the next patch starts"
		}
		if patch.To != next {
			const problem = "patch %d of the list ends at cut %d with digest %s, and %s at cut %d with digest %s"
			c.fault(
				index.ManifestPath(c.entry.Key),
				problem,
				i+1,
				patch.To.Cut,
				patch.To.Digest,
				what,
				next.Cut,
				next.Digest,
			)
		}
	}
}

func (c *chain) readPatch(ctx context.Context, position int) error {
	listed := c.list[position]
	kind, contentHash, _ := index.ParseName(listed.Body)
	if kind != index.PatchBody {
		return mismatch("it is listed as a patch, and does not have a patch's name")
	}
	var file meteredFile
	open := func(ctx context.Context) (_ io.ReadCloser, err error) {
		file.ReadCloser, err = c.site.Open(ctx, listed.Body)
		if err != nil {
			return nil, err
		}
		buffered, err := sniff(file.ReadCloser, "the patch")
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		magic, _ := buffered.Peek(2) // the next read meets the same error
		file.content, file.isGzip = buffered, string(magic) == "\x1f\x8b"
		return &file, nil
	}
	err := Body{open, contentHash}.read(ctx, c.limits, func(content io.Reader) (err error) {
		c.last, err = snapshot.NewPatchReader(content, c.limits)
		if err != nil {
			return err
		}
		return c.replayPatch(c.last, position)
	})
	// A host may send a file inflated, and its size is then not known.
	if err == nil && file.isGzip && file.size != listed.Size {
		return mismatch("it has %d bytes, and is listed with %d", file.size, listed.Size)
	}
	return err
}

// A meteredFile counts the bytes that are read.
type meteredFile struct {
	io.ReadCloser
	content io.Reader
	isGzip  bool
	size    int64
}

func (f *meteredFile) Read(p []byte) (int, error) {
	n, err := f.content.Read(p)
	f.size += int64(n)
	return n, err
}

func (c *chain) replayPatch(r *snapshot.Reader, position int) error {
	listed, step := c.list[position], r.Step
	if index.Point(step.From) != listed.From || index.Point(step.To) != listed.To {
		return mismatch(
			"it leads from %v to %v, and is listed from %v to %v",
			step.From,
			step.To,
			listed.From,
			listed.To,
		)
	}
	if r.Head.Processor != c.entry.Snapshot.Processor {
		return mismatch("it is of processor %s, and the entry of %s", r.Head.Processor, c.entry.Snapshot.Processor)
	}
	c.declared = append(c.declared, r.Entities)
	var set digest.Sum
	err := r.Replay(func(_ format.Block, changes iter.Seq[snapshot.Change]) error {
		for change := range changes {
			row, err := c.add(change, uint64(position))
			if err != nil {
				return err
			}
			set, c.changed = set.Plus(row), true
		}
		return nil
	})
	if err != nil {
		return err
	}
	from, _ := digest.Parse(step.From.Digest)
	replaced, _ := digest.Parse(step.Replaced)
	if got := from.Minus(replaced).Plus(set).String(); got != step.To.Digest {
		return mismatch("its rows lead to the state digest %s, and it says %s", got, step.To.Digest)
	}
	return nil
}

// add returns the hash of the row, which is zero for a delete.
func (c *chain) add(change snapshot.Change, place uint64) (row digest.Sum, err error) {
	if !change.Delete {
		row = c.hasher.Row(change.Entity.Name, change.Row)
	}
	id := c.hasher.Row(change.Entity.Name, change.Row[:len(change.Entity.ID)])
	return row, c.changes.Add(hashedChange{id.High, id.Low, place, row.High, row.Low})
}

// compare checks that a tab which takes the patches ends as one that installs the snapshot.
func (c *chain) compare(ctx context.Context) error {
	entry, last := c.entry.Snapshot, c.list[len(c.list)-1].Body
	if c.last.Step.Snapshot != entry.ContentHash {
		c.fault(last, "it leads to the snapshot %s, and the entry is %s", c.last.Step.Snapshot, entry.ContentHash)
		return nil
	}
	err := BodyOf(c.site, entry.Body, entry.ContentHash).readSnapshot(ctx, c.limits, func(r *snapshot.Reader) error {
		if r.Head != c.last.Head {
			c.fault(last, "its cursor, floor or takenAt is not that of the entry's snapshot")
		}
		for i, declared := range c.declared {
			if declared != nil && !reflect.DeepEqual(declared, r.Entities) {
				c.fault(c.list[i].Body, "it does not declare the entities as the entry's snapshot does")
			}
		}
		if !c.changed {
			return nil
		}
		place := uint64(len(c.list))
		return r.Replay(func(_ format.Block, changes iter.Seq[snapshot.Change]) error {
			for change := range changes {
				if _, err := c.add(change, place); err != nil {
					return err
				}
			}
			place++
			return nil
		})
	})
	if err != nil {
		return err
	}
	return c.compareRows()
}

// compareRows finds a fault in each patch that leaves a row otherwise than the snapshot has it.
func (c *chain) compareRows() error {
	wrong := make([]int, len(c.list))
	var patched *hashedChange // the row's last change in a patch, if it has one
	var previous hashedChange
	endRow := func() {
		if patched == nil {
			return
		}
		var installed [2]uint64
		if previous != *patched {
			installed = [2]uint64(previous[3:])
		}
		if installed != [2]uint64(patched[3:]) {
			wrong[patched[2]]++
		}
		patched = nil
	}
	err := c.changes.Each(func(next hashedChange) error {
		if [2]uint64(next[:2]) != [2]uint64(previous[:2]) {
			endRow()
		}
		if next[2] < uint64(len(c.list)) {
			patched = new(next)
		}
		previous = next
		return nil
	})
	endRow()
	for i, count := range wrong {
		if count > 0 {
			c.fault(c.list[i].Body, "it leaves %d of its rows otherwise than the entry's snapshot has them", count)
		}
	}
	return err
}
