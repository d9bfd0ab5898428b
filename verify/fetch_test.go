package verify_test

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// serveDir serves files, but for the requests that a quirk has answered.
func serveDir(t *testing.T, dir string, quirk func(http.ResponseWriter, *http.Request) (answered bool)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if quirk == nil || !quirk(w, r) {
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestTheHabitsOfHosts(t *testing.T) {
	g := publishGame(t, 1)
	for name, c := range map[string]struct {
		header          http.Header
		htmlFor         string
		faults, warning string
	}{
		"as Pages": {header: http.Header{"Access-Control-Allow-Origin": {"*"}}},
		"no CORS":  {warning: "no CORS header"},
		"Content-Encoding": {
			header:  http.Header{"Access-Control-Allow-Origin": {"*"}, "Content-Encoding": {"gzip"}},
			warning: "Content-Encoding: gzip",
		},
		"HTML for a body": {htmlFor: ".gz", faults: "body-missing body-missing", warning: "CORS"},
		"HTML for all":    {htmlFor: ".", faults: "index-missing", warning: "CORS"},
	} {
		t.Run(name, func(t *testing.T) {
			url := serveDir(t, g.dir, func(w http.ResponseWriter, r *http.Request) bool {
				for key, values := range c.header {
					if key != "Content-Encoding" || strings.HasSuffix(r.URL.Path, ".gz") {
						w.Header()[key] = values
					}
				}
				html := c.htmlFor != "" && strings.Contains(r.URL.Path, c.htmlFor)
				if html {
					_, _ = io.WriteString(w, "\n<!doctype html><title>The app</title>")
				}
				return html
			})
			warnings := ""
			site := must(verify.Fetcher{Warn: func(text string) {
				if c.warning != "" || !strings.Contains(text, "CORS") {
					warnings += text
				} else {
					t.Error(text)
				}
			}}.Site(url, ""))(t)
			got := faultsOf(t, site, format.Limits{})
			if got != c.faults || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("got the faults %q and the warnings %q, want %q and %q", got, warnings, c.faults, c.warning)
			}
		})
	}
}

// That is how github.io answers for a site with a custom domain.
func TestARedirectWithNoCORSHeaderStopsATab(t *testing.T) {
	g := publishGame(t, 1)
	allowAll := func(w http.ResponseWriter) { w.Header().Set("Access-Control-Allow-Origin", "*") }
	domain := serveDir(t, g.dir, func(w http.ResponseWriter, _ *http.Request) bool { allowAll(w); return false })
	redirectTo := func(to string, withHeader bool) string {
		return serveDir(t, "", func(w http.ResponseWriter, r *http.Request) bool {
			if withHeader {
				allowAll(w)
			}
			http.Redirect(w, r, to+r.URL.Path[1:], http.StatusMovedPermanently)
			return true
		})
	}
	siteAt := func(url string) verify.Site { return must(verify.Fetcher{CrossOrigin: true}.Site(url, ""))(t) }
	if got := faultsOf(t, siteAt(redirectTo(domain, true)), format.Limits{}); got != "" {
		t.Errorf("with the header on each hop: got %s", got)
	}
	blocked := siteAt(redirectTo(redirectTo(domain, false), true))
	faults := must(verify.Publication(t.Context(), blocked, verify.Options{}))(t).Faults
	if len(faults) != 1 || faults[0].Reason != verify.CORSRedirect ||
		!strings.HasSuffix(faults[0].Message, domain+index.FileName) {
		t.Errorf("got %v", faults)
	}
	err := verify.Waiter{Timeout: time.Hour}.Wait(t.Context(), blocked, g.index())
	if late, ok := errors.AsType[*verify.NotServedError](err); !ok || format.Reason(late.Last) != verify.CORSRedirect {
		t.Errorf("waiting gave %v", err)
	}
}

func TestAHostMaySayInThreeWaysThatItHasNoLedger(t *testing.T) {
	for status, missing := range map[int]bool{404: true, 403: true, 200: true, 503: false} {
		url := serveDir(t, "", func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "<!doctype html><title>The app</title>")
			return true
		})
		_, err := must(verify.Fetcher{}.Site(url, ""))(t).Open(t.Context(), "efgit.json")
		if err == nil || errors.Is(err, fs.ErrNotExist) != missing {
			t.Errorf("HTTP %d: got %v", status, err)
		}
	}
}

// A host that fails says nothing of the publication, so that is an error and no fault.
func TestAFailingHostIsAnErrorWithoutTheURLsSecrets(t *testing.T) {
	t.Parallel()
	g := publishGame(t, 1)
	body := must(os.ReadFile(filepath.Join(g.dir, g.entry().Body)))(t)
	half := func(w http.ResponseWriter) { _, _ = w.Write(body[:len(body)/2]); w.(http.Flusher).Flush() }
	for _, c := range []struct {
		want    string
		timeout time.Duration
		answer  func(http.ResponseWriter, *http.Request)
	}{
		{"HTTP 503", 0, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{"EOF", 0, func(w http.ResponseWriter, _ *http.Request) { half(w); panic(http.ErrAbortHandler) }},
		{"timed out", 300 * time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"timed out", 300 * time.Millisecond, func(w http.ResponseWriter, r *http.Request) { half(w); <-r.Context().Done() }},
	} {
		url := serveDir(t, g.dir, func(w http.ResponseWriter, r *http.Request) bool {
			isBody := strings.HasSuffix(r.URL.Path, ".gz")
			if isBody {
				c.answer(w, r)
			}
			return isBody
		})
		withSecrets := strings.Replace(url, "://", "://me:hunter2@", 1) + "?key=hunter2"
		site := must(verify.Fetcher{Timeout: c.timeout}.Site(withSecrets, ""))(t)
		_, err := verify.Publication(t.Context(), site, verify.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestAWaiterAsksForNoBodyThatTheIndexDoesNotName(t *testing.T) {
	t.Parallel()
	earlier, wanted, later := publishGame(t, 1), publishGame(t, 2), publishGame(t, 3)
	for name, next := range map[string]*game{"the same": wanted, "a later one": later} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var asked []string
			url := serveDir(t, next.dir, func(w http.ResponseWriter, r *http.Request) bool {
				mu.Lock()
				defer mu.Unlock()
				asked = append(asked, r.URL.Path[1:])
				switch len(asked) {
				case 1:
					http.NotFound(w, r)
				case 2:
					_, _ = w.Write(earlier.index().Bytes())
				}
				return len(asked) <= 2
			})
			site := must(verify.Fetcher{}.Site(url, ""))(t)
			check(t, verify.Waiter{Timeout: time.Minute}.Wait(t.Context(), site, wanted.index()))
			want := []string{index.FileName, index.FileName, index.FileName, next.entry().Body, next.seed().Body}
			if !slices.Equal(asked, want) {
				t.Errorf("it asked for %q, want %q", asked, want)
			}
		})
	}
}

func TestAWaiterChecksTheBody(t *testing.T) {
	g := publishGame(t, 1)
	g.write(g.entry().Body, gzipped("something else"))
	err := verify.Waiter{}.Wait(t.Context(), g.site(), g.index())
	if late, ok := errors.AsType[*verify.NotServedError](err); !ok || format.Reason(late.Last) != verify.HashMismatch {
		t.Errorf("got %v", err)
	}
}
