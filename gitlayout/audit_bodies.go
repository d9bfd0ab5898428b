package gitlayout

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

// falseSizes downloads the bodies whose sizes the trailers give.
func (a *auditor) falseSizes(ctx context.Context, s *step) (fault, error) {
	sized := slices.Clone(s.event.Added)
	for _, f := range s.event.Entries {
		if file, ok := a.b.layout.Resolve(s.event.Preview, f.Body); ok && f.Size != 0 {
			sized = append(sized, Body{file, f.Size})
		}
	}
	for _, body := range sized {
		blob, err := s.at.blob(ctx, body.Path)
		if err != nil || blob.IsZero() {
			return fault{}, err
		}
		file, err := a.b.fileOf(ctx, stored{body.Path, blob})
		if err != nil {
			return fault{}, err
		}
		if file.Size != body.Size {
			return falseTrailer("the trailers give %s %d bytes, and it has %d", body.Path, body.Size, file.Size), nil
		}
	}
	return fault{}, nil
}

// falseDigests downloads the bodies whose digests the trailers give.
func (a *auditor) falseDigests(ctx context.Context, s *step) (fault, error) {
	for _, said := range s.event.Entries {
		if said.Digest == "" {
			continue
		}
		read, err := s.at.factFromBody(ctx, s.event.Preview, said)
		if err != nil {
			return fault{}, err
		}
		if read.Digest != "" && read.Digest != said.Digest {
			const problem = "the trailers give %s the digest %s, and it has %s"
			return falseTrailer(problem, said.Body, said.Digest, read.Digest), nil
		}
	}
	return fault{}, nil
}

// factFromBody returns a fact with the digest of its body, and with all that the index says of it if that names it.
// The digest is "" if the body is missing or not sound, which the audit reports as a fault of its own.
func (t *Tip) factFromBody(ctx context.Context, preview string, f entryFact) (entryFact, error) {
	in, err := t.entries(ctx, preview)
	if err != nil {
		return f, err
	}
	if whole := in.bySlot[f.slot()]; whole.body() == f.Body {
		f = whole.fact()
	}
	digestOf := verify.SnapshotDigest
	if f.slot().seed {
		digestOf = verify.SeedDigest
	}
	f.Digest, err = digestOf(ctx, verify.BodyOf(t.Site(preview), f.Body, f.contentHash()), t.b.options.Limits)
	if format.Reason(err) != "" || errors.Is(err, fs.ErrNotExist) {
		f.Digest = ""
		return f, nil
	}
	return f, err
}
