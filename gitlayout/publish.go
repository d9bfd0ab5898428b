package gitlayout

import (
	"cmp"
	"context"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/merge"
)

// PublishOptions are the choices of one publication.
type PublishOptions struct {
	Rules       index.Rules // the branch supplies Now if that is zero
	MaxFileSize int64       // refuse a larger body; 0 for no limit
	MaxSiteSize int64       // refuse to store more bytes of bodies in all; 0 for no limit
	// Labels are pointed at the offer's generation, even if the offer is unchanged or skipped.
	Labels []string
}

// A Publication is what became of an offer.
type Publication struct {
	*index.Result
	Written
	Index string // the index's path on the branch
	Room  Room   // zero unless bodies were added
}

// Publish merges an offer into the index: one commit adds the bodies, a final one
// changes the index and nothing else, and one push carries both.
func (b *Branch) Publish(ctx context.Context, offer index.Offer, o PublishOptions) (*Publication, error) {
	labelled, err := generationToLabel(offer, o.Labels)
	if err != nil {
		return nil, err
	}
	var done *Publication
	written, err := b.Revise(ctx, "", func(d *Draft) (_ []Commit, err error) {
		d.hasInput = true
		done, err = d.Merge(ctx, merge.Merge{Offer: offer}, o)
		if err != nil {
			return nil, err
		}
		d.State = d.State.Label(labelled, o.Labels...)
		e := done.event(offer, labelled, o.Labels)
		if d.signsAnew && e.Action == ActionLabel && len(done.Made) > 0 {
			e.Action, e.Target = ActionSign, cmp.Or(labelled, done.Made[0].Revision().Generation)
		}
		return d.Commits(ctx, e)
	})
	if err != nil {
		return nil, err
	}
	done.Written = written
	return done, nil
}

// Merge puts an offer before the rules, and adds its files to the draft. The merge's site is the draft's if it has none.
func (d *Draft) Merge(ctx context.Context, m merge.Merge, o PublishOptions) (_ *Publication, err error) {
	b := d.Tip.Branch
	m.Site = cmp.Or(m.Site, d.Tip.Site(d.Preview))
	m.Rules, m.Act, m.Limits, m.IsPreview = o.Rules, d.Act, b.Options.Limits, d.Preview != ""
	m.Act.Now = cmp.Or(o.Rules.Now, b.Options.Now())
	for _, mirror := range b.Mirrors {
		m.Mirrors = append(m.Mirrors, mirror.Site(d.Preview))
	}
	done := &Publication{Index: b.Layout.Index(d.Preview)}
	switch {
	case d.hasInput:
		done.Result, err = d.mergeInput(ctx, m)
	case d.IsSigned():
		done.Result = leftToTheKey(m.Offer)
		return done, nil
	default:
		d.State, done.Result, err = m.Into(ctx, d.State)
	}
	if err == nil {
		err = d.addPatches(ctx, m.Offer, done.Result)
	}
	if err != nil {
		return nil, err
	}
	if err := d.Add(ctx, slices.Concat(done.Bodies, done.Page)...); err != nil {
		return nil, err
	}
	done.Room, err = d.CheckRoom(ctx, o)
	return done, err
}

// event names a publication's commit for the log, even if it changes only the ledger.
func (p *Publication) event(offer index.Offer, labelled string, labels []string) Event {
	e := Event{Action: ActionLabel, Target: labelled, Labels: labels, Copied: offer.From != nil}
	if p.Correction != nil {
		e.Action, e.Corrected, e.Withdrawn = ActionWithdraw, true, len(p.Correction.Withdrawn)
	}
	switch {
	case p.Outcome == index.Published:
		e.Action = ActionPublish
	case p.Correction != nil && len(offer.Snapshots) == 1:
		e.Target = offer.Snapshots[0].Generation
	}
	return e
}

// generationToLabel returns the generation that an offer is about; "" if there are no labels.
func generationToLabel(offer index.Offer, labels []string) (string, error) {
	if len(labels) == 0 {
		return "", nil
	}
	for _, label := range labels {
		if err := ledger.CheckLabel(label); err != nil {
			return "", err
		}
	}
	snapshots := offer.Snapshots
	if len(snapshots) > 1 {
		isOptional := func(o index.SnapshotOffer) bool { return o.Need != index.Required }
		snapshots = slices.DeleteFunc(slices.Clone(snapshots), isOptional)
	}
	if len(snapshots) != 1 {
		return "", format.Refuse(format.Usage, "--label needs one generation, and this run has %d", len(offer.Snapshots)).
			Suggest("With --from, name the generation's bundle with -p.")
	}
	return snapshots[0].Generation, nil
}
