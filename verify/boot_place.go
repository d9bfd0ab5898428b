package verify

import (
	"context"
	"errors"
	"regexp"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/ledger"
)

// A place is one of an app's locations.
type place struct {
	location   string
	site       Site
	production Site // which has the withdrawals, those of a preview's bodies too
	limits     format.Limits
	keys       signature.Keys

	index    *index.Index
	indexErr error
}

// previewEnding is what a location of a preview has after that of production's folder.
var previewEnding = regexp.MustCompile(`([/\\])previews[/\\][^/\\]+([/\\]|[/\\][^/\\]+\.json)?$`)

func (a App) placesOf(o BootOptions) ([]*place, error) {
	fetcher := a.Fetcher
	fetcher.pastCaches = true
	var places []*place
	for _, location := range o.Locations {
		site, err := fetcher.Site(location, o.Preview)
		if err != nil {
			return nil, err
		}
		production, err := fetcher.Site(previewEnding.ReplaceAllString(location, "$1"), "")
		if err != nil {
			return nil, err
		}
		p := &place{location: location, site: site, production: production, limits: a.Limits, keys: o.Keys}
		places = append(places, p)
	}
	return places, nil
}

// readIndex asks the host only once.
func (p *place) readIndex(ctx context.Context) (*index.Index, error) {
	if p.index == nil && p.indexErr == nil {
		p.index, p.indexErr = ReadIndex(ctx, p.site, p.limits)
	}
	return p.index, p.indexErr
}

// attempt uses a tab's one name for any answer that is not what it asked for.
func (p *place) attempt(err error) Attempt {
	failed := attempt(p.location, err)
	if failed.Reason == index.Unreadable || failed.Reason == index.UnreadableManifest || errors.Is(err, errHTML) {
		failed.Reason = snapshot.Unreadable
	}
	return failed
}

// askLedgers refuses a body that any of the ledgers has withdrawn. It also returns why some could not be read.
// The key is a generation or a stream.
func askLedgers(
	ctx context.Context, places []*place, key string, cut int64, contentHash string,
) (doubts map[*place]error, refusal error) {
	doubts = map[*place]error{}
	for _, p := range places {
		if p.keys.Any() {
			continue // nobody signs a ledger
		}
		withdrawn := false
		l, err := ledger.Load(ctx, p.production, p.limits)
		if err == nil {
			body := index.Revision{Stream: key, Cut: cut, ContentHash: contentHash}
			withdrawn, err = l.State(ctx, nil).IsWithdrawn(body)
		}
		if format.Reason(err) == ledger.Unreadable {
			err = format.Refuse(snapshot.Unreadable, "%s", format.Explain(err).Problem)
		}
		if err != nil {
			doubts[p] = err
		}
		if withdrawn {
			refusal = format.Refuse(index.Withdrawn, "the operator has withdrawn %s", contentHash).
				Suggest("Publish it again from a good database, or wait until the host serves the latest index.")
		}
	}
	return doubts, refusal
}
