package statichost

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

var files = fstest.MapFS{
	"site/index.html":        {Data: []byte("front")},
	"site/publication.json":  {Data: []byte("{}")},
	"site/state.ndjson.gz":   {Data: []byte("\x1f\x8b0123456789")},
	"site/app.js":            {Data: []byte("export {}")},
	"site/about.html":        {Data: []byte("about")},
	"site/pr 1/index.html":   {Data: []byte("preview")},
	"site/bodies/notes":      {Data: []byte("<script>")},
	"site/.well-known/a.txt": {Data: []byte("known")},
	"site/.git/config":       {Data: []byte("secret")},
	"site/bodies/.env":       {Data: []byte("secret")},
	"outside.txt":            {Data: []byte("secret")},
}

func newDir(t *testing.T) Dir {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return Dir(filepath.Join(dir, "site"))
}

// streamed is a site whose files cannot seek, like a branch's.
type streamed struct{ Dir }

func (s streamed) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	file, err := s.Dir.Open(ctx, path)
	return struct{ io.ReadCloser }{file}, err
}

func ask(host Host, method, target string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, nil)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	answer := httptest.NewRecorder()
	host.ServeHTTP(answer, request)
	return answer
}

func TestFilesAreServedAsOnPages(t *testing.T) {
	host := newDir(t).Host()
	for target, want := range map[string][2]string{
		"/":                   {"text/html; charset=utf-8", "front"},
		"/about":              {"text/html; charset=utf-8", "about"},
		"/pr%201/":            {"text/html; charset=utf-8", "preview"},
		"/publication.json?x": {"application/json; charset=utf-8", "{}"},
		"/app.js":             {"application/javascript; charset=utf-8", "export {}"},
		"/state.ndjson.gz":    {"application/gzip", "\x1f\x8b0123456789"},
		"/bodies/notes":       {"application/octet-stream", "<script>"},
		"/.well-known/a.txt":  {"text/plain; charset=utf-8", "known"},
	} {
		answer := ask(host, http.MethodGet, target, "Accept-Encoding", "gzip")
		h := answer.Header()
		if got := [2]string{h.Get("Content-Type"), answer.Body.String()}; answer.Code != http.StatusOK || got != want {
			t.Errorf("%s: %d %q, want %q", target, answer.Code, got, want)
		}
		if h.Get("Access-Control-Allow-Origin") != "*" || h.Get("Cache-Control") != "max-age=600" ||
			h.Get("Content-Encoding") != "" {
			t.Errorf("%s: headers %v", target, h)
		}
	}
	if got := ask(host, http.MethodGet, "/pr%201?a=b").Header().Get("Location"); got != "/pr%201/?a=b" {
		t.Errorf("a folder without its slash is sent to %q", got)
	}
	for _, method := range []string{http.MethodOptions, http.MethodPost} {
		if code := ask(host, method, "/").Code; code != http.StatusMethodNotAllowed {
			t.Errorf("%s: %d", method, code)
		}
	}
}

func TestNothingOutsideTheSiteIsServed(t *testing.T) {
	dir := newDir(t)
	if err := os.Symlink("../outside.txt", filepath.Join(string(dir), "link")); err != nil {
		t.Logf("going on without a link: %v", err)
	}
	for _, target := range []string{
		"/missing", "/bodies", "/bodies/", "/app.js/", "/../outside.txt", "/%2e%2e/outside.txt", "/bodies/..%2f..%2foutside.txt",
		"/..%5coutside.txt", "//pr%201", "/link", "/.git/config", "/bodies/.env", "/.well-known/../.git/config", "/app.js%00",
	} {
		answer := ask(dir.Host(), http.MethodGet, target)
		if answer.Code != http.StatusNotFound || strings.Contains(answer.Body.String(), "secret") {
			t.Errorf("%s: %d %q", target, answer.Code, answer.Body)
		}
	}
}

func TestASitesOwn404Page(t *testing.T) {
	dir := newDir(t)
	if err := os.WriteFile(filepath.Join(string(dir), "404.html"), []byte("lost"), 0o644); err != nil {
		t.Fatal(err)
	}
	answer := ask(dir.Host(), http.MethodGet, "/missing")
	if answer.Code != http.StatusNotFound || answer.Body.String() != "lost" {
		t.Errorf("%d %q", answer.Code, answer.Body)
	}
}

func TestSizesRangesAndRevalidation(t *testing.T) {
	const body = "/state.ndjson.gz"
	onDisk, onBranch := newDir(t), newDir(t)
	for dir, site := range map[Dir]Site{onDisk: onDisk, onBranch: streamed{onBranch}} {
		host := Host{Site: func(context.Context) (Site, error) { return site, nil }}
		head := ask(host, http.MethodHead, body)
		if head.Header().Get("Content-Length") != "12" || head.Body.Len() != 0 {
			t.Errorf("%T: HEAD gave %v", site, head.Header())
		}
		if got := ask(host, http.MethodGet, body, "Range", "bytes=2-4").Body.String(); got != "012" {
			t.Errorf("%T: the range is %q", site, got)
		}
		revalidate := func() int { return ask(host, http.MethodGet, body, "If-None-Match", head.Header().Get("ETag")).Code }
		unchanged := revalidate()
		if err := os.WriteFile(string(dir)+body, []byte("other"), 0o644); err != nil {
			t.Fatal(err)
		}
		if changed := revalidate(); unchanged != http.StatusNotModified || changed != http.StatusOK {
			t.Errorf("%T: %d before a change and %d after it", site, unchanged, changed)
		}
	}
}

func TestAFailureIsNotA404(t *testing.T) {
	var told error
	host := Host{
		func(context.Context) (Site, error) { return nil, errors.New("secret") },
		func(err error) { told = err },
	}
	answer := ask(host, http.MethodGet, "/")
	if answer.Code != http.StatusBadGateway || strings.Contains(answer.Body.String(), "secret") || told == nil {
		t.Errorf("%d %q; told of %v", answer.Code, answer.Body, told)
	}
}

// A file that is open only for writing fails at any read.
type unreadable struct{ Dir }

func (u unreadable) Open(_ context.Context, path string) (io.ReadCloser, error) {
	return os.OpenFile(filepath.Join(string(u.Dir), path), os.O_WRONLY, 0)
}

func TestAFileOnDiskIsNotReadForItsHeaders(t *testing.T) {
	site := unreadable{newDir(t)}
	host := Host{Site: func(context.Context) (Site, error) { return site, nil }}
	head := ask(host, http.MethodHead, "/state.ndjson.gz")
	if head.Code != http.StatusOK || head.Header().Get("Content-Length") != "12" {
		t.Errorf("HEAD gave %d and %v", head.Code, head.Header())
	}
}
