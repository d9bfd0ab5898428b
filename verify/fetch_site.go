package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

// Site returns the site of an index, given as its own location or as its folder's.
// With a preview's name it returns that preview's site instead.
func (f Fetcher) Site(location, preview string) (Site, error) {
	folder := layout.Layout{}.Dir(preview)
	if !IsURL(location) {
		if filepath.Base(location) == index.FileName {
			location = filepath.Dir(location)
		}
		return Dir(location, folder), nil
	}
	u, err := url.Parse(location)
	if err != nil || u.Host == "" {
		return nil, format.Refuse(format.Usage, "%s is not a valid URL", Printable(location))
	}
	if !strings.HasSuffix(u.Path, ".json") {
		u = u.JoinPath(index.FileName)
	}
	if preview != "" {
		u = u.JoinPath("..", folder, index.FileName)
	}
	return served{f, u}, nil
}

// A served site resolves bodies as a tab does: against the index's URL as it was given, whatever that redirects to.
type served struct {
	fetcher Fetcher
	index   *url.URL
}

func (s served) Open(ctx context.Context, file string) (io.ReadCloser, error) {
	if file == index.FileName {
		return s.fetcher.Open(ctx, s.changing(s.index))
	}
	// An index on a server must not make us read this machine's files.
	u, err := s.index.Parse(file)
	if err != nil || file == "" || !IsURL(u.String()) {
		return nil, fmt.Errorf("%q: %w: it is not a URL that a tab can fetch", file, fs.ErrNotExist)
	}
	if path.Dir(file) == index.ManifestsDir {
		return s.openOptional(ctx, u)
	}
	switch path.Base(file) {
	case layout.LedgerName, layout.WithdrawnName, layout.ComparisonName:
		return s.openOptional(ctx, u)
	}
	return s.fetcher.Open(ctx, u.String())
}

// changing returns the URL by which to ask for a file that is not named by its content.
func (s served) changing(u *url.URL) string {
	if !s.fetcher.pastCaches {
		return u.String()
	}
	unique := *u
	unique.RawQuery = strings.TrimPrefix(u.RawQuery+"&efgit="+rand.Text(), "&")
	return unique.String()
}

// openOptional opens a file that a sound site may lack, and knows each way in which hosts say so.
func (s served) openOptional(ctx context.Context, u *url.URL) (io.ReadCloser, error) {
	r, err := s.fetcher.Open(ctx, s.changing(u))
	if errors.Is(err, errForbidden) {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	if err != nil {
		return nil, err
	}
	content, err := sniff(r, path.Base(u.Path))
	if err != nil {
		_ = r.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, r}, nil
}
