package audit

import (
	"context"
	"slices"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/tool/gittree"
)

// falseSizes downloads the bodies whose sizes the trailers give.
func (a *auditor) falseSizes(ctx context.Context, s *step) (gitlayout.Fault, error) {
	sized := slices.Clone(s.event.Added)
	for _, f := range s.event.Entries {
		if file, ok := a.Layout.Resolve(s.event.Preview, f.Body); ok && f.Size != 0 {
			sized = append(sized, gitlayout.Body{Path: file, Size: f.Size})
		}
	}
	for _, body := range sized {
		blob, err := s.at.Git.Blob(ctx, body.Path)
		if err != nil || blob.IsZero() {
			return gitlayout.Fault{}, err
		}
		file, err := a.Content(ctx, gittree.File{Path: body.Path, Blob: blob})
		if err != nil {
			return gitlayout.Fault{}, err
		}
		if file.Size != body.Size {
			return falseTrailer("the trailers give %s %d bytes, and it has %d", body.Path, body.Size, file.Size), nil
		}
	}
	return gitlayout.Fault{}, nil
}

// falseDigests downloads the bodies whose digests the trailers give.
func (a *auditor) falseDigests(ctx context.Context, s *step) (gitlayout.Fault, error) {
	for _, said := range s.event.Entries {
		if said.Digest == "" || said.Lost {
			continue
		}
		read, err := s.at.WithDigest(ctx, s.event.Preview, said.Revision)
		if err != nil {
			return gitlayout.Fault{}, err
		}
		if read.Digest != "" && read.Digest != said.Digest {
			const problem = "the trailers give %s the digest %s, and it has %s"
			return falseTrailer(problem, said.Body, said.Digest, read.Digest), nil
		}
	}
	return gitlayout.Fault{}, nil
}
