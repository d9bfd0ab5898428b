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
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/bundle"
)

// The reasons of faults, beside those of the packages under format.
const (
	IndexMissing        = "index-missing"
	MalformedEntry      = "malformed-entry"
	BodyMissing         = "body-missing"
	WrongType           = "wrong-type"           // a value is not of its field's type, although a tab installs it
	DeclarationMismatch = "declaration-mismatch" // the snapshot does not declare what its processor does
)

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
}

// A Report is what [Publication] found.
type Report struct {
	Index   *index.Index // nil if the site has no valid one
	Bundles int          // stored ones that were checked
	Faults  []Fault
}

// Publication checks each entry of a site's index: that its body is there, hashes
// to its name, agrees with the entry, and replays. It reports all faults.
func Publication(ctx context.Context, site Site, o Options) (*Report, error) {
	r := &Report{}
	ix, err := ReadIndex(ctx, site, o.Limits)
	if err != nil {
		return r, r.note(index.FileName, IndexMissing, err)
	}
	r.Index = ix
	malformed := map[string]bool{}
	for _, flaw := range ix.Flaws() {
		r.Faults, malformed[flaw.Key] = append(r.Faults, Fault{MalformedEntry, index.FileName, flaw.Problem}), true
	}
	for generation, e := range ix.Snapshots() {
		if malformed[generation] && e.Body == "" {
			continue
		}
		if err := r.checkGeneration(ctx, site, generation, e, o); err != nil {
			return nil, err
		}
	}
	for stream, e := range ix.Seeds() {
		if malformed[stream] && e.Body == "" {
			continue
		}
		if err := r.note(e.Body, BodyMissing, CheckSeed(ctx, site, stream, e, o.Limits)); err != nil {
			return nil, err
		}
	}
	return r, nil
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
		r.Faults = append(r.Faults, Fault{refusal.Reason, path, describe(refusal)})
	} else if errors.Is(err, fs.ErrNotExist) {
		r.Faults = append(r.Faults, Fault{ifMissing, path, err.Error()})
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
		r.Faults = append(r.Faults, Fault{WrongType, e.Body, reader.Stray})
	}
	var code []byte
	if o.StoredBundles {
		if code, err = r.storedBundle(ctx, site, e.Processor); err != nil {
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
		r.Faults = append(
			r.Faults,
			Fault{DeclarationMismatch, e.Body, "against its processor's declarations: " + strings.Join(changes, "; ")},
		)
	}
	return nil
}

// storedBundle returns a processor's bundle if the site has a sound one.
func (r *Report) storedBundle(ctx context.Context, site Site, processor string) ([]byte, error) {
	digits, ok := format.HashDigits(processor)
	if !ok {
		return nil, nil
	}
	name := index.BundleBody.Name(processor)
	for _, path := range []string{"bodies/" + digits[:2] + "/" + name, name} {
		code, err := readBundle(ctx, site, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if r.Bundles++; err != nil {
			return nil, r.note(path, "", err)
		}
		return code, nil
	}
	return nil, nil
}

// The reasons for which a tab refuses a bundle.
const (
	NotSelfContained = "not-self-contained"
	UnreadableModule = "unreadable-module"
	NotAProcessor    = "not-a-processor"
)

// Entities evaluates a bundle, in a sandbox, and returns what its processor declares.
func Entities(ctx context.Context, code []byte) ([]snapshot.Declaration, error) {
	text, err := bundle.Entities(ctx, code)
	var entities []snapshot.Declaration
	if err == nil {
		entities, err = snapshot.ParseEntities(text)
	}
	if err == nil || ctx.Err() != nil {
		return entities, context.Cause(ctx)
	}
	reason := NotAProcessor
	if _, ok := errors.AsType[*bundle.ImportError](err); ok {
		reason = NotSelfContained
	} else if errors.Is(err, bundle.ErrUnreadable) {
		reason = UnreadableModule
	}
	return nil, format.Refuse(reason, "a tab cannot use the bundle: %v", err)
}
