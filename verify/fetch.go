package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A Fetcher reads locations: http and https URLs, and files. The zero value is ready.
type Fetcher struct {
	// Timeout ends a request that has been silent for this long, or that has
	// lasted twenty times as long in all. It is 30 seconds if zero.
	Timeout time.Duration
	// Warn, unless it is nil, is told of answers that some tabs cannot use.
	Warn func(string)
}

// IsURL reports whether a location is read over HTTP.
func IsURL(location string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(location), "://")
	return scheme == "http" || scheme == "https"
}

// Printable returns a location without the parts of a URL that may hold a secret.
func Printable(location string) string {
	if !IsURL(location) {
		return location
	}
	u, err := url.Parse(location)
	if err != nil {
		return "a malformed URL"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// Open reads a location. A missing file, a 404 and a 410 give an error that is fs.ErrNotExist.
func (f Fetcher) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	if !IsURL(location) {
		return os.Open(location)
	}
	r, err := f.get(ctx, location)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its own text has the whole URL
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Printable(location), err)
	}
	return r, nil
}

func (f Fetcher) get(ctx context.Context, location string) (io.ReadCloser, error) {
	timeout := cmp.Or(f.Timeout, 30*time.Second)
	ctx, cancel := context.WithCancelCause(ctx)
	body := &response{cancel: cancel, timeout: timeout}
	body.silence = time.AfterFunc(timeout, func() { cancel(fmt.Errorf("timed out: no answer for %s", timeout)) })
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	// Some hosts send CORS headers only to a request that has an origin.
	request.Header.Set("Origin", "https://app.example")
	answer, err := (&http.Client{Timeout: 20 * timeout}).Do(request) //nolint:bodyclose // the caller closes it
	if err != nil {
		_ = body.Close()
		return nil, err
	}
	body.from = answer.Body
	if answer.StatusCode/100 != 2 {
		_ = body.Close()
		if answer.StatusCode == http.StatusNotFound || answer.StatusCode == http.StatusGone {
			return nil, fmt.Errorf("%w (HTTP %d)", fs.ErrNotExist, answer.StatusCode)
		}
		return nil, fmt.Errorf("HTTP %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	f.inspect(request.URL, answer)
	return body, nil
}

func (f Fetcher) inspect(asked *url.URL, answer *http.Response) {
	if f.Warn == nil {
		return
	}
	for hop := answer; hop != nil; hop = hop.Request.Response {
		if hop.Header.Get("Access-Control-Allow-Origin") == "" {
			f.Warn(
				hop.Request.URL.Host + " sends no CORS header (Access-Control-Allow-Origin), so an app on another origin cannot read it",
			)
		}
	}
	if answer.Uncompressed && strings.HasSuffix(asked.Path, ".ndjson.gz") {
		f.Warn(
			asked.Host + " serves snapshots with Content-Encoding: gzip, which tabs up to @etherfold/state-store 0.4.0 cannot read",
		)
	}
}

// A response is a body whose request ends if it falls silent.
type response struct {
	from    io.ReadCloser
	cancel  context.CancelCauseFunc
	silence *time.Timer
	timeout time.Duration
}

func (r *response) Read(p []byte) (int, error) {
	r.silence.Reset(r.timeout)
	defer r.silence.Stop()
	return r.from.Read(p)
}

func (r *response) Close() error {
	r.silence.Stop()
	defer r.cancel(nil)
	if r.from == nil {
		return nil
	}
	return r.from.Close()
}

// Site returns the site of an index, given as its own location or as its folder's.
// With a preview's name it returns that preview's site instead.
func (f Fetcher) Site(location, preview string) (Site, error) {
	folder := ""
	if preview != "" {
		folder = path.Join("previews", preview)
	}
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

func (s served) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == index.FileName {
		return s.fetcher.Open(ctx, s.index.String())
	}
	// An index on a server must not make us read this machine's files.
	u, err := s.index.Parse(path)
	if err != nil || path == "" || !IsURL(u.String()) {
		return nil, fmt.Errorf("%q: %w: it is not a URL that a tab can fetch", path, fs.ErrNotExist)
	}
	return s.fetcher.Open(ctx, u.String())
}
