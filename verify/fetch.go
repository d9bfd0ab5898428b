package verify

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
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
	// CrossOrigin refuses, as [CORSRedirect], a URL that redirects in a way that no tab may follow.
	CrossOrigin bool

	pastCaches bool // asks for a site's changing files as a tab does, each time by a new URL
	noHTML     bool // takes a page of HTML for a missing file, as some hosts mean it
}

// CORSRedirect means that the URL redirects to another origin with no CORS header, as github.io does for a site
// with a custom domain. The message gives the right URL.
const CORSRedirect = "cors-redirect"

// errForbidden is also what a store such as S3 answers for a missing file.
var errForbidden = errors.New("HTTP 403 Forbidden")

var errHTML = fmt.Errorf("%w: the host answered with a page of HTML", fs.ErrNotExist)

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
	r := &response{timeout: cmp.Or(f.Timeout, 30*time.Second), body: http.NoBody}
	ctx, r.cancel = context.WithCancelCause(ctx)
	r.silence = time.AfterFunc(r.timeout, func() { r.cancel(fmt.Errorf("timed out: no answer for %s", r.timeout)) })
	err := f.get(ctx, location, r)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its own text has the whole URL
	}
	if err != nil {
		_ = r.Close()
		return nil, fmt.Errorf("%s: %w", Printable(location), err)
	}
	return r, nil
}

// Body returns the body at a location, which must hash to its name if that has a hash.
func (f Fetcher) Body(location string) Body {
	f.noHTML = true
	_, contentHash, _ := index.ParseName(Printable(location))
	return BodyOf(f, location, contentHash)
}

func (f Fetcher) get(ctx context.Context, location string, r *response) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return err
	}
	// Some hosts send CORS headers only to a request that has an origin.
	request.Header.Set("Origin", "https://app.example")
	answer, err := (&http.Client{Timeout: 20 * r.timeout}).Do(request) //nolint:bodyclose // r closes it
	if err != nil {
		return err
	}
	r.body, r.buffered = answer.Body, bufio.NewReader(answer.Body)
	if err := statusError(answer.StatusCode); err != nil {
		return err
	}
	if err := f.inspect(request.URL, answer); err != nil || !f.noHTML {
		return err
	}
	return r.checkNotHTML()
}

func (r *response) checkNotHTML() error {
	r.silence.Reset(r.timeout)
	start, err := r.buffered.Peek(64)
	r.silence.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")) {
		return errHTML
	}
	return nil
}

func statusError(status int) error {
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return fmt.Errorf("%w (HTTP %d)", fs.ErrNotExist, status)
	case status == http.StatusForbidden:
		return errForbidden
	}
	return fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
}

// inspect looks at each hop of an answer, since a browser wants the CORS header on a redirect too.
func (f Fetcher) inspect(asked *url.URL, answer *http.Response) error {
	const noHeader = "no CORS header (Access-Control-Allow-Origin)"
	final := answer.Request.URL
	for hop := answer; hop != nil; hop = hop.Request.Response {
		if hop.Header.Get("Access-Control-Allow-Origin") != "" {
			continue
		}
		at := hop.Request.URL
		if at.Scheme == final.Scheme && at.Host == final.Host {
			f.warn(at.Host + " sends " + noHeader + ", so an app on another origin cannot read it")
			continue
		}
		right := Printable(final.String())
		from := Printable(at.String())
		blocked := format.Refuse(CORSRedirect, "%s redirects with %s, so no tab can follow it", from, noHeader).
			Suggest("Give the app and efgit the URL that it leads to: %s", right).
			With("url", right)
		if f.CrossOrigin {
			return blocked
		}
		f.warn(describe(blocked))
	}
	if answer.Uncompressed && strings.HasSuffix(asked.Path, ".ndjson.gz") {
		const oldTabs = "tabs up to @etherfold/state-store 0.4.0"
		f.warn(asked.Host + " serves snapshots with Content-Encoding: gzip, which " + oldTabs + " cannot read")
	}
	return nil
}

func (f Fetcher) warn(text string) {
	if f.Warn != nil {
		f.Warn(text)
	}
}

// A response is a body whose request ends if it falls silent.
type response struct {
	body     io.Closer
	buffered *bufio.Reader // of body
	cancel   context.CancelCauseFunc
	silence  *time.Timer
	timeout  time.Duration
}

func (r *response) Read(p []byte) (int, error) {
	r.silence.Reset(r.timeout)
	defer r.silence.Stop()
	return r.buffered.Read(p)
}

func (r *response) Close() error {
	r.silence.Stop()
	defer r.cancel(nil)
	return r.body.Close()
}
