package verify

import (
	"context"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// The reasons of faults, beside those of the packages under format.
const (
	// IndexMissing means that there is no publication.json.
	IndexMissing = "index-missing"
	// MalformedEntry means that an entry of the index lacks a member, or has one of the wrong form.
	MalformedEntry = "malformed-entry"
	// BodyMissing means that an index or a manifest names a body that is not there.
	BodyMissing = "body-missing"
	// WrongType means that a value is not of its field's type, although a tab installs it.
	WrongType = "wrong-type"
	// DeclarationMismatch means that a snapshot does not declare the entities that its processor does.
	DeclarationMismatch = "declaration-mismatch"
)

// LateSeed means that a seed starts after its stream does.
const LateSeed = "late-seed"

// Options are the choices of [Publication].
type Options struct {
	Limits format.Limits
	// Bundle, unless it is nil, is a processor whose snapshots must declare what it does.
	Bundle []byte
	// StoredBundles looks for each processor's bundle on the site, and checks those that are there. No entry
	// names a bundle, so over HTTP this asks for files that may not exist, whose 404 a host would cache.
	StoredBundles bool
}

// Publication checks each entry of a site's index: that its body is there, hashes
// to its name, agrees with the entry, and replays. It reports all faults.
func Publication(ctx context.Context, site Site, o Options) (*Report, error) {
	r := new(Report)
	err := r.ReadIndex(ctx, site, o.Limits)
	if r.Index == nil {
		return r, err
	}
	return r, r.CheckBodies(ctx, site, o)
}

// ReadIndex is the first half of [Publication]. After a fault or a failure, r has no Index.
func (r *Report) ReadIndex(ctx context.Context, site Site, limits format.Limits) error {
	ix, err := ReadIndex(ctx, site, limits)
	if err != nil {
		return r.Note(index.FileName, IndexMissing, err)
	}
	r.Index = ix
	for range ix.Snapshots() {
		r.Snapshots++
	}
	for range ix.Seeds() {
		r.Seeds++
	}
	return nil
}

// CheckBodies is the second half of [Publication].
func (r *Report) CheckBodies(ctx context.Context, site Site, o Options) error {
	flaws := r.Index.Flaws()
	const mostFlaws = 1000 // each would have more faults, and a small index can have half a million
	if len(flaws) > mostFlaws {
		r.Fault(MalformedEntry, index.FileName, "%d entries are malformed; for one, %s", len(flaws), flaws[0].Problem)
		return nil
	}
	malformed := map[string]bool{}
	for _, flaw := range flaws {
		r.Fault(MalformedEntry, index.FileName, "%s", flaw.Problem)
		malformed[flaw.Key] = true
	}
	for _, e := range r.Index.Entries() {
		if malformed[e.Key] && e.Body() == "" {
			continue
		}
		if err := (entryCheck{r, o, site, e}).run(ctx); err != nil {
			return err
		}
	}
	return nil
}
