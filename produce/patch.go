package produce

import (
	"context"
	"errors"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
)

// errNoPatch says that the changes since a state cannot be told. A tab then takes the snapshot.
var errNoPatch = errors.New("the changes are not known")

// A changeReader gives net the entities, and the rows that changed above a cut. It returns the snapshot's head.
type changeReader func(ctx context.Context, cut int64, net *netChanges) (snapshot.Head, error)

// patches makes the patches that lead to one snapshot, each once, and keeps them in temporary files until close.
type patches struct {
	limits   format.Limits
	snapshot func(context.Context) (index.File, error)
	read     changeReader

	making sync.Mutex
	staged map[snapshot.Point]*stagedBody
}

// get is an offer's Patch.
func (p *patches) get(ctx context.Context, from, to index.Entry) (index.File, error) {
	if from.Digest == "" || from.Cut() > to.Cut() {
		return index.File{}, nil
	}
	made, err := p.snapshot(ctx)
	if err != nil {
		return index.File{}, err
	}
	step := snapshot.Step{
		From:     snapshot.Point{Cut: from.Cut(), Digest: from.Digest},
		To:       snapshot.Point{Cut: to.Cut(), Digest: made.Digest},
		Snapshot: index.HashOf(made.Path),
	}

	p.making.Lock()
	defer p.making.Unlock()
	if p.staged == nil {
		p.staged = map[snapshot.Point]*stagedBody{}
	}
	if p.staged[step.From] == nil {
		p.staged[step.From] = &stagedBody{kind: index.PatchBody, limits: p.limits}
	}
	patch, err := p.staged[step.From].get(func(doc *document) (string, error) { return "", p.write(ctx, doc, step) })
	if errors.Is(err, errNoPatch) {
		return index.File{}, nil
	}
	return patch, err
}

func (p *patches) write(ctx context.Context, doc *document, step snapshot.Step) error {
	var net netChanges
	defer net.close()
	head, err := p.read(ctx, step.From.Cut, &net)
	if err != nil {
		return err
	}
	if err := net.settle(); err != nil {
		return err
	}
	// A prune may have taken versions since the comparison.
	from, _ := digest.Parse(step.From.Digest)
	if from.Minus(net.replaced).Plus(net.set).String() != step.To.Digest {
		return errNoPatch
	}

	step.Replaced = net.replaced.String()
	declared := net.entities
	if net.count == 0 {
		declared = nil
	}
	out := snapshot.NewPatchWriter(doc, head, step, declared)
	if err := net.write(out); err != nil {
		return err
	}
	return out.Flush()
}

func (p *patches) close() (err error) {
	p.making.Lock()
	defer p.making.Unlock()
	for _, body := range p.staged {
		err = errors.Join(err, body.close())
	}
	return err
}
