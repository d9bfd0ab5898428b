package produce

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/scratch"
	"github.com/efgit/efgit/verify"
)

// UnsoundSource means that the directory or site given as --from has a fault, or nothing in it. Run `efgit verify`
// on it.
const UnsoundSource = "unsound-source"

// FromOptions say what to take from a directory or a site.
type FromOptions struct {
	Bundle     []byte // if not nil, a processor that it must have a snapshot of
	WithBundle bool   // offer Bundle too
	// AllBodies keeps every body at the path that it has, whether or not an entry names it.
	// A site cannot be listed, so it gives only those that its index names.
	AllBodies bool
	Limits    format.Limits
}

// From verifies a publication in a directory or at a URL, and offers its entries.
// A merge leaves out those that are older than its own, but refuses an older one of Bundle's.
// The offer is valid until ctx ends, which removes what was downloaded.
func From(ctx context.Context, location string, options FromOptions) (offer index.Offer, err error) {
	s, err := openSource(ctx, location, options)
	if err != nil {
		return offer, err
	}
	given := processor{code: options.Bundle}
	if err := refuseImport(given.evaluate(ctx)); err != nil {
		return offer, err
	}
	ix, err := s.verified(ctx)
	if err != nil {
		return offer, err
	}
	offer.From = s.site
	offer.Snapshots, err = s.snapshots(ctx, ix)
	if err != nil {
		return offer, err
	}
	offer.Seeds, err = s.seeds(ctx, ix)
	if err != nil {
		return offer, err
	}
	if options.WithBundle && options.Bundle != nil {
		name := index.BundleBody.Name(identity.Processor(options.Bundle))
		offer.Bundles = []index.File{index.FileOf(name, options.Bundle)}
	}
	if options.AllBodies {
		offer.Kept, err = s.allBodies(ctx, ix)
	}
	return offer, err
}

// A source is the publication that From reads.
type source struct {
	FromOptions
	name string // for messages
	dir  string // "" for a URL
	site verify.Site
}

func openSource(ctx context.Context, location string, options FromOptions) (source, error) {
	s := source{FromOptions: options, name: verify.Printable(location)}
	if !verify.IsURL(location) {
		s.dir, s.site = location, verify.Dir(location, "")
		if _, err := os.Stat(filepath.Join(location, index.FileName)); err != nil {
			return s, format.Refuse(format.Usage, "%s is not a published directory: %v", location, err).
				Suggest("Give --from what `etherfold build --publish` was given.")
		}
		return s, nil
	}

	served, err := verify.Fetcher{}.Site(location, "")
	if err != nil {
		return s, err
	}
	s.site = &download{site: served, limits: options.Limits, until: ctx, files: map[string]*scratch.File{}}
	_, err = s.site.Open(ctx, index.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return s, format.Refuse(format.Usage, "%s is not a published site: %v", s.name, err).
			Suggest("Give --from the URL of %s, or of its folder.", index.FileName)
	}
	return s, err
}

func (s source) verified(ctx context.Context) (*index.Index, error) {
	report, err := verify.Publication(ctx, s.site, verify.Options{Limits: s.Limits, Bundle: s.Bundle})
	if err != nil {
		return nil, err
	}
	// A tab installs a value of the wrong type, and --db would publish it.
	faults := slices.DeleteFunc(report.Faults, func(f verify.Fault) bool { return f.Reason == verify.WrongType })
	if len(faults) > 0 {
		return nil, s.unsound(faults[0]).
			Suggest("`efgit verify --dir` lists all of its faults. Publish it again with etherfold.").
			With("faults", faults)
	}
	if len(report.Index.Bodies()) == 0 {
		return nil, format.Refuse(UnsoundSource, "the index of %s has no entries", s.name).
			Suggest("Run `etherfold build --publish` first.")
	}
	return report.Index, nil
}

func (s source) unsound(fault verify.Fault) *format.Refusal {
	const problem = "%s has a fault (%s) in %s: %s"
	return format.Refuse(UnsoundSource, problem, s.name, fault.Reason, fault.Path, fault.Message)
}

func (s source) snapshots(ctx context.Context, ix *index.Index) (offers []index.SnapshotOffer, err error) {
	wanted, processors := "", []string{}
	if s.Bundle != nil {
		wanted = identity.Processor(s.Bundle)
	}
	patches := newStage(s.Limits)
	context.AfterFunc(ctx, func() { _ = patches.close() })
	for generation, entry := range ix.Snapshots() {
		processors = append(processors, entry.Processor)
		o := index.SnapshotOffer{Generation: generation, Entry: entry, Need: index.Incidental}
		o.Witness, o.Make = s.bodyOf(index.Entry{Key: generation, Snapshot: entry}, index.StateBody)
		o.Patch = patches.patchesTo(o.Make, changesIn(verify.BodyOf(s.site, entry.Body, entry.ContentHash), s.Limits))
		switch wanted {
		case "":
			o.Need = index.UnlessOlder
		case entry.Processor:
			o.Need = index.Required
		}
		offers = append(offers, o)
	}
	if wanted != "" && !slices.Contains(processors, wanted) {
		const problem = "the bundle is processor %s, and %s has snapshots only of %s"
		return nil, format.Refuse(ProcessorMismatch, problem, wanted, s.name, processors).
			Suggest("Run `etherfold build --publish` with this bundle first.").
			With("processor", wanted).
			With("directoryProcessors", processors)
	}
	return offers, nil
}

// seeds offers every seed but one that its own site has withdrawn.
func (s source) seeds(ctx context.Context, ix *index.Index) (offers []index.SeedOffer, err error) {
	l, err := ledger.Load(ctx, s.site, s.Limits)
	if err != nil {
		return nil, err
	}
	state := l.State(ctx, nil)
	for stream, entry := range ix.Seeds() {
		seed := index.Entry{Key: stream, IsSeed: true, Seed: entry}
		withdrawn, err := state.IsWithdrawn(seed.Revision())
		if err != nil {
			return nil, err
		}
		if withdrawn {
			continue
		}
		witness, makeFile := s.bodyOf(seed, index.SeedBody)
		makeBody := func(ctx context.Context) (index.File, int64, error) {
			body, err := makeFile(ctx)
			return body, entry.Events, err
		}
		offers = append(offers, index.SeedOffer{Entry: entry, Make: makeBody, Witness: witness})
	}
	return offers, nil
}

// bodyOf returns an entry's witness, and the function that offers its body.
func (s source) bodyOf(e index.Entry, kind index.Kind) (index.Witness, func(context.Context) (index.File, error)) {
	witness := verify.WitnessOf(s.site, e, s.Limits)
	return witness, func(ctx context.Context) (index.File, error) {
		body, err := s.file(ctx, e.Body(), kind.Name(e.ContentHash()))
		if err != nil {
			return body, err
		}
		body.Digest, err = witness.Digest(ctx)
		return body, err
	}
}

// file offers a verified body under another path.
func (s source) file(ctx context.Context, body, as string) (index.File, error) {
	file := index.File{Path: as, Open: func() (io.ReadCloser, error) { return s.site.Open(ctx, body) }}
	content, err := file.Open()
	if err != nil {
		return file, err
	}
	defer content.Close()
	file.Size, err = io.Copy(io.Discard, content)
	return file, err
}
