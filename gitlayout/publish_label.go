package gitlayout

import (
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// label points the labels at the generation that the offer is about.
func (p *publisher) label(offer index.Offer, final *event) error {
	if len(p.options.Labels) == 0 {
		return nil
	}
	snapshots := offer.Snapshots
	if len(snapshots) > 1 {
		snapshots = slices.DeleteFunc(slices.Clone(snapshots), func(o index.SnapshotOffer) bool { return o.Optional })
	}
	if len(snapshots) != 1 {
		return format.Refuse(format.Usage, "--label needs one generation, and this run has %d", len(offer.Snapshots)).
			Suggest("With --from, name the generation's bundle with -p.")
	}
	generation := snapshots[0].Generation
	if _, exists := p.index.Snapshot(generation); !exists {
		return format.Refuse(UnknownGeneration, "generation %s was left out, so it cannot have a label", generation)
	}
	for _, label := range p.options.Labels {
		p.ledger.Labels[label] = generation
	}
	final.Labels, final.Target = p.options.Labels, generation
	return nil
}
