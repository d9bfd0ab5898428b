package gitlayout

import (
	"context"
	"slices"

	"github.com/efgit/efgit/format"
)

// putBack sets an entry that another commit had, and adds its body if need be.
// That commit is on this branch, or on the one that it mirrors.
func (d *draft) putBack(ctx context.Context, from *Tip, e entry, digest string) error {
	current, _ := d.entry(e.slot)
	if current == e {
		return nil
	}
	e.setIn(d.index)
	d.noteDigest(e, digest)

	wanted, err := from.bodyOf(ctx, "", e)
	if err != nil {
		return err
	}
	present, err := d.tip.bodyOf(ctx, "", e)
	if err != nil || present.blob == wanted.blob {
		return err
	}
	if !present.blob.IsZero() {
		// A mirror may have the same document from another compressor.
		sound, err := d.tip.b.hashesToName(ctx, present)
		if err != nil || sound {
			return err
		}
	}
	file, err := from.b.fileOf(ctx, wanted)
	if err != nil {
		return err
	}
	body := edit{path: present.path, content: &file}
	if from.b == d.tip.b {
		body = edit{path: present.path, blob: wanted.blob}
	}
	d.files.addBody(body, file.Size)
	if present.blob.IsZero() {
		d.ledger.Bytes += file.Size
	}
	return nil
}

// replaceWithdrawnSeed puts back a stream's newest good seed if its entry is withdrawn.
// If there is none to put back the entry stays, since the index never forgets a stream.
func (d *draft) replaceWithdrawnSeed(ctx context.Context, s slot, past []pastEntry) error {
	list, err := d.withdrawnList(ctx)
	if err != nil {
		return err
	}
	if current, exists := d.entry(s); !exists || !list[current.contentHash()] {
		return nil
	}
	for _, p := range slices.Backward(past) {
		if list[p.contentHash()] {
			continue
		}
		then, e, err := d.tip.entryAt(ctx, p)
		if err != nil || then == nil {
			return err
		}
		err = then.checkBody(ctx, "", e)
		if format.Reason(err) == UnsoundBody {
			continue
		}
		if err != nil {
			return err
		}
		return d.putBack(ctx, then, e, p.Digest)
	}
	return nil
}
