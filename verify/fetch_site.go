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
	"slices"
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
	f.noHTML = true
	return served{f, u}, nil
}

// A served site resolves bodies as a tab does: against the index's URL as it was given, whatever that redirects to.
type served struct {
	fetcher Fetcher
	index   *url.URL
}

// optionalFiles are those that a sound site may lack, beside its manifests.
var optionalFiles = []string{layout.LedgerName, layout.WithdrawnName, layout.ComparisonName}

func (s served) Open(ctx context.Context, file string) (io.ReadCloser, error) {
	// An index on a server must not make us read this machine's files.
	u, err := s.index.Parse(file)
	if err != nil || file == "" || !IsURL(u.String()) {
		return nil, fmt.Errorf("%q: %w: it is not a URL that a tab can fetch", file, fs.ErrNotExist)
	}
	if file == index.FileName {
		*u = *s.index
	}
	isOptional := path.Dir(file) == index.ManifestsDir || slices.Contains(optionalFiles, path.Base(file))
	if s.fetcher.pastCaches && (isOptional || file == index.FileName) {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&efgit="+rand.Text(), "&")
	}
	r, err := s.fetcher.Open(ctx, u.String())
	if isOptional && errors.Is(err, errForbidden) {
		return nil, fmt.Errorf("%w: %s", fs.ErrNotExist, err.Error())
	}
	return r, err
}
