package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/excerpt"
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

// A Fault is something wrong with a publication.
type Fault struct {
	Reason  string `json:"reason"`
	Path    string `json:"path"` // relative to the index
	Message string `json:"message"`
}

// Options are the choices of [Publication].
type Options struct {
	Limits format.Limits
	// Bundle, unless it is nil, is a processor whose snapshots must declare what it does.
	Bundle []byte
	// StoredBundles looks for each processor's bundle on the site, and checks those that are there. No entry
	// names a bundle, so over HTTP this asks for files that may not exist, whose 404 a host would cache.
	StoredBundles bool
	// Index, unless it is nil, is the site's index, which is then not read again: a host may have another by now.
	Index *index.Index
}

// A Report is what [Publication] found.
type Report struct {
	Index   *index.Index // nil if the site has no valid one
	Bundles int          // stored ones that were checked
	Faults  []Fault
	// Warnings leave the publication sound, although an app may not get from it what it needs.
	Warnings []Fault
}

// Publication checks each entry of a site's index: that its body is there, hashes
// to its name, agrees with the entry, and replays. It reports all faults.
func Publication(ctx context.Context, site Site, o Options) (*Report, error) {
	r := &Report{Index: o.Index}
	if r.Index == nil {
		ix, err := ReadIndex(ctx, site, o.Limits)
		if err != nil {
			return r, r.note(index.FileName, IndexMissing, err)
		}
		r.Index = ix
	}
	flaws := r.Index.Flaws()
	const mostFlaws = 1000 // each would have more faults, and a small index can have half a million
	if len(flaws) > mostFlaws {
		summary := fmt.Sprintf("%d entries are malformed; for one, %s", len(flaws), flaws[0].Problem)
		r.fault(MalformedEntry, index.FileName, summary)
		return r, nil
	}
	malformed := map[string]bool{}
	for _, flaw := range flaws {
		r.fault(MalformedEntry, index.FileName, flaw.Problem)
		malformed[flaw.Key] = true
	}
	for generation, e := range r.Index.Snapshots() {
		if malformed[generation] && e.Body == "" {
			continue
		}
		if err := r.checkGeneration(ctx, site, generation, e, o); err != nil {
			return nil, err
		}
	}
	for stream, e := range r.Index.Seeds() {
		if malformed[stream] && e.Body == "" {
			continue
		}
		head, err := checkSeed(ctx, site, stream, e, o.Limits)
		if err := r.note(e.Body, BodyMissing, err); err != nil {
			return nil, err
		}
		if head != nil {
			r.warnIfLate(e.Body, head)
		}
	}
	return r, nil
}

func (r *Report) warnIfLate(path string, head *seed.Head) {
	first := head.FirstEventBlock()
	if head.FromBlock > float64(first) {
		const late = "it starts at block %.f, and its stream at block %d, so a tab refuses it as " + DoesNotReachBack +
			", and no database can be rebuilt from it. Publish the seed of a database that has every log."
		r.Warnings = append(r.Warnings, Fault{LateSeed, path, fmt.Sprintf(late, head.FromBlock, first)})
	}
}

// fault shortens the message, which may quote any amount of the publication.
func (r *Report) fault(reason, path, message string) {
	const longest = 2000
	r.Faults = append(r.Faults, Fault{reason, path, excerpt.Start(message, longest)})
}

// note records the faults that err joins. It returns the first part that is a failure instead.
func (r *Report) note(path, ifMissing string, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // each part is classified by itself
		for _, part := range joined.Unwrap() {
			if err := r.note(path, ifMissing, part); err != nil {
				return err
			}
		}
		return nil
	}
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		r.fault(refusal.Reason, path, describe(refusal))
	} else if errors.Is(err, fs.ErrNotExist) {
		r.fault(ifMissing, path, err.Error())
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func (r *Report) checkGeneration(ctx context.Context, site Site, generation string, e index.Snapshot, o Options) error {
	reader, err := checkSnapshot(ctx, site, generation, e, o.Limits)
	if err := r.note(e.Body, BodyMissing, err); err != nil || reader == nil {
		return err
	}
	if reader.Stray != "" {
		r.fault(WrongType, e.Body, reader.Stray)
	}
	var code []byte
	if o.StoredBundles {
		code, err = r.storedBundle(ctx, site, e.Processor)
		if err != nil {
			return err
		}
	}
	if o.Bundle != nil && identity.Processor(o.Bundle) == e.Processor {
		code = o.Bundle
	}
	if code == nil {
		return nil
	}
	declared, err := Entities(ctx, code)
	if err != nil {
		return r.note(index.BundleBody.Name(e.Processor), "", err)
	}
	if changes := declarationChanges(declared, reader.Entities); changes != nil {
		r.fault(DeclarationMismatch, e.Body, "against its processor's declarations: "+strings.Join(changes, "; "))
	}
	return nil
}

// storedBundle returns a processor's bundle if the site has a sound one.
func (r *Report) storedBundle(ctx context.Context, site Site, processor string) ([]byte, error) {
	if _, ok := format.HashDigits(processor); !ok {
		return nil, nil
	}
	for _, path := range (layout.Layout{}).BodyPaths(index.BundleBody.Name(processor)) {
		code, err := readBundle(ctx, site, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		r.Bundles++
		if err != nil {
			return nil, r.note(path, "", err)
		}
		return code, nil
	}
	return nil, nil
}
