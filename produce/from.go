package produce

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// UnsoundSource is the reason of a refusal of a directory that has a fault, or nothing in it.
const UnsoundSource = "unsound-source"

// FromOptions say what to take from a directory.
type FromOptions struct {
	Bundle     []byte // if not nil, a processor that the directory must have a snapshot of
	WithBundle bool   // offer Bundle too
	AllBodies  bool   // keep every body at the path that it has, whether or not an entry names it
	Limits     format.Limits
}

// From verifies a directory that etherfold published, and offers its entries. A
// merge leaves out those that are older than its own, but refuses one of Bundle's.
func From(ctx context.Context, dir string, options FromOptions) (offer index.Offer, err error) {
	if _, err := os.Stat(filepath.Join(dir, index.FileName)); err != nil {
		return offer, format.Refuse(format.Usage, "%s is not a published directory: %v", dir, err).
			Suggest("Give --from what `etherfold build --publish` was given.")
	}
	if _, err := givenProcessor(ctx, options.Bundle); err != nil {
		return offer, err
	}
	s := source{dir: dir, site: verify.Dir(dir, ""), FromOptions: options}
	ix, err := s.verified(ctx)
	if err != nil {
		return offer, err
	}
	if offer.Snapshots, err = s.snapshots(ix); err != nil {
		return offer, err
	}
	for _, entry := range ix.Seeds() {
		offer.Seeds = append(
			offer.Seeds,
			index.SeedOffer{Entry: entry, Make: func(ctx context.Context) (index.File, int64, error) {
				body, err := s.file(ctx, entry.Body, index.SeedBody.Name(entry.ContentHash))
				return body, entry.Events, err
			}},
		)
	}
	if options.WithBundle && options.Bundle != nil {
		offer.Bundles = []index.File{
			index.FileOf(index.BundleBody.Name(identity.Processor(options.Bundle)), options.Bundle),
		}
	}
	if options.AllBodies {
		offer.Kept, err = s.allBodies(ctx, ix)
	}
	return offer, err
}

type source struct {
	dir  string
	site verify.Site
	FromOptions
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
		return nil, format.Refuse(UnsoundSource, "the index of %s has no entries", s.dir).
			Suggest("Run `etherfold build --publish` first.")
	}
	return report.Index, nil
}

func (s source) unsound(fault verify.Fault) *format.Refusal {
	return format.Refuse(UnsoundSource, "%s has a fault (%s) in %s: %s", s.dir, fault.Reason, fault.Path, fault.Message)
}

func (s source) snapshots(ix *index.Index) (offers []index.SnapshotOffer, err error) {
	wanted, processors := "", []string{}
	if s.Bundle != nil {
		wanted = identity.Processor(s.Bundle)
	}
	for generation, entry := range ix.Snapshots() {
		processors = append(processors, entry.Processor)
		offers = append(offers, index.SnapshotOffer{
			Generation: generation, Entry: entry, Optional: entry.Processor != wanted,
			Make: func(ctx context.Context) (index.File, error) {
				return s.file(ctx, entry.Body, index.StateBody.Name(entry.ContentHash))
			},
		})
	}
	if wanted != "" && !slices.Contains(processors, wanted) {
		return nil, format.Refuse(ProcessorMismatch, "the bundle is processor %s, and %s has snapshots only of %s", wanted, s.dir, processors).
			Suggest("Run `etherfold build --publish` with this bundle first.").
			With("processor", wanted).
			With("directoryProcessors", processors)
	}
	return offers, nil
}

// file offers a verified body under another path.
func (s source) file(ctx context.Context, body, as string) (index.File, error) {
	path, _ := index.Resolve(".", body)
	info, err := os.Stat(filepath.Join(s.dir, path))
	if err != nil {
		return index.File{}, err
	}
	return index.File{
		Path: as,
		Size: info.Size(),
		Open: func() (io.ReadCloser, error) { return s.site.Open(ctx, body) },
	}, nil
}

// allBodies includes those that the index names, since a cached index or a pinned seed's URL has their old paths too.
func (s source) allBodies(ctx context.Context, ix *index.Index) (bodies []index.File, err error) {
	files, verified := os.DirFS(s.dir), ix.Bodies()
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." {
			// A folder with an index of its own is another publication.
			if _, err := fs.Stat(files, path+"/"+index.FileName); err == nil || strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
		}
		if _, _, isBody := index.ParseName(path); !isBody {
			return nil
		}
		if !slices.Contains(verified, path) {
			if err := s.checkName(ctx, path); err != nil {
				return err
			}
		}
		body, err := s.file(ctx, path, path)
		bodies = append(bodies, body)
		return err
	})
	return bodies, err
}

func (s source) checkName(ctx context.Context, path string) error {
	err := verify.CheckName(ctx, s.site, path, s.Limits)
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		return s.unsound(verify.Fault{Reason: refusal.Reason, Path: path, Message: refusal.Problem}).
			Suggest("No entry names that file: remove it, or leave out --all-bodies.")
	}
	return err
}
