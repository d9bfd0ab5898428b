package snapshot

import (
	"io"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// PatchFormat is the version of the patches that this package reads and writes.
const PatchFormat = 1

// A Step is what a patch's head adds to the head of the snapshot that it leads to.
//
// A patch has a snapshot's lines. Its head has "patch" in place of "format", so that no reader installs it as
// a snapshot. Its one block is takenAt, and holds every row that differs between two states, once.
type Step struct {
	From, To Point
	Snapshot string // the content hash of the snapshot that it leads to
	// Replaced is the digest of the earlier rows that it overwrites or deletes.
	// From's digest, less this and plus that of the rows that it sets, is To's.
	Replaced string
}

// A Point is one state of a generation: its cut, and its state digest.
type Point = index.Point

// NewPatchWriter begins a patch and its block. A patch that changes no row needs no entities.
func NewPatchWriter(out io.Writer, head Head, step Step, entities []Declaration) *Writer {
	first := jsjson.NewObject("patch", PatchFormat)
	first.Set("from", step.From)
	first.Set("to", step.To)
	first.Set("snapshot", step.Snapshot)
	first.Set("replaced", step.Replaced)
	w := newWriter(out, first, head, entities)
	w.beginBlock(head.TakenAt)
	return w
}

// NewPatchReader is [NewReader] for a patch. The reader has a Step.
func NewPatchReader(in io.Reader, limits format.Limits) (*Reader, error) {
	return newReader(in, limits, new(Step))
}

func (r *Reader) readStep() error {
	from, hasFrom := parsePoint(r.object.Object("from"))
	to, hasTo := parsePoint(r.object.Object("to"))
	*r.Step = Step{From: from, To: to, Snapshot: r.object.Text("snapshot"), Replaced: r.object.Text("replaced")}
	switch {
	case !hasFrom || !hasTo || r.Step.Snapshot == "" || r.Step.Replaced == "":
		return r.invalid("the head of a patch needs from, to, snapshot and replaced")
	case to.Cut != r.Cursor.LastToBlock:
		return r.invalid("it leads to cut %d, and its cursor ends at block %d", to.Cut, r.Cursor.LastToBlock)
	}
	return nil
}

func parsePoint(o *jsjson.Object) (Point, bool) {
	cut, whole := jsjson.Integer(o.Get("cut"))
	return Point{Cut: cut, Digest: o.Text("digest")}, whole && o.Text("digest") != ""
}
