package gitlayout

import (
	"context"
	"slices"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
)

// addPatches gives each snapshot that was shown to continue its entry a patch from there. Any other starts a new chain.
func (d *Draft) addPatches(ctx context.Context, offer index.Offer, done *index.Result) error {
	for i, merged := range done.Snapshots {
		before, line := d.before.Line(merged.Key), d.State.Line(merged.Key)
		makePatch := offer.Snapshots[i].Patch
		isNew := line.Entry.ContentHash() != before.Entry.ContentHash()
		if makePatch == nil || !isNew || !merged.Compared || line.Epoch != before.Epoch {
			continue
		}
		file, err := makePatch(ctx, before.Entry, line.Entry)
		if err != nil {
			return err
		}
		if file.Path == "" {
			continue
		}
		old, err := d.Tip.Manifest(ctx, d.Preview, line.Key)
		if err != nil {
			return err
		}
		var chain []index.Patch
		if old.Says(ledger.Manifest(before, d.index)) && d.believes(line.Key, old) {
			chain = old.Patches
		}
		file.Path = layout.Sharded(file.Path)
		patch := index.Patch{Body: file.Path, Size: file.Size, From: before.Entry.Point(), To: line.Entry.Point()}
		d.chains[line.Key] = index.Chain(chain, patch, merged.Body.Size)
		if len(d.chains[line.Key]) > 0 {
			done.Bodies = append(done.Bodies, file)
		}
	}
	return nil
}

// securePatches returns as much of a chain's end as will be there. Unless another tool has been at work,
// it takes those that the old manifest lists to be there, since looking for each would fetch its folder.
func (d *Draft) securePatches(ctx context.Context, chain []index.Patch, old index.Manifest) ([]index.Patch, error) {
	for i, patch := range slices.Backward(chain) {
		if !d.foreignFollows && !d.Mends && slices.Contains(old.Patches, patch) {
			continue
		}
		file, onBranch := d.Tip.Branch.Layout.Resolve(d.Preview, patch.Body)
		if !onBranch {
			return chain[i+1:], nil
		}
		if secured, err := d.Secure(ctx, file); err != nil || !secured {
			return chain[i+1:], err
		}
	}
	return chain, nil
}

// dateUnlisted records when patches left their manifest, since a prune must keep them for an hour from then.
func (d *Draft) dateUnlisted(before, after []index.Patch) {
	for _, patch := range before {
		file, onBranch := d.Tip.Branch.Layout.Resolve(d.Preview, patch.Body)
		if onBranch && !slices.Contains(after, patch) {
			d.Date(Supersession{Path: file, At: d.Act.Now})
		}
	}
}
