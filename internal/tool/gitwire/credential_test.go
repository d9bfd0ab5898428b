package gitwire

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/efgit/efgit/testrepos/githost"
)

// A witness serves a repository, and notes the Authorization headers of each request.
type witness struct {
	*httptest.Server
	repo string // the URL

	mu   sync.Mutex
	seen []string
}

func newWitness(t *testing.T, handler func(root string) http.Handler) *witness {
	w, next := &witness{}, handler(filepath.Dir(newBare(t)))
	w.Server = httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		w.seen = append(w.seen, strings.Join(r.Header["Authorization"], " and "))
		w.mu.Unlock()
		next.ServeHTTP(reply, r)
	}))
	t.Cleanup(w.Close)
	w.repo = w.URL + "/site.git"
	return w
}

func wanting(token string) func(string) http.Handler {
	return func(root string) http.Handler { return &githost.Server{Root: root, Token: token} }
}

func redirecting(to string) func(string) http.Handler {
	return func(string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, to+r.URL.RequestURI(), http.StatusMovedPermanently)
		})
	}
}

// saw checks the distinct headers, in order. An empty one stands for a request with none.
func (w *witness) saw(t *testing.T, want ...string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := slices.Compact(w.seen); !slices.Equal(got, want) {
		t.Errorf("%s saw %q, want %q", w.URL, got, want)
	}
}

func basicHeader(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// inCheckout enters a repository that is set up as actions/checkout leaves one:
// up to version 5 with the header in its own configuration, and from 6 in a file that is included.
func inCheckout(t *testing.T, server, header string, included bool) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	git(t, dir, "init", "--quiet")
	file := filepath.Join(dir, ".git", "config")
	if included {
		file = filepath.Join(t.TempDir(), "git-credentials.config")
		git(t, dir, "config", "includeIf.gitdir:"+filepath.ToSlash(dir)+"/.git.path", file)
	}
	git(t, dir, "config", "--file", file, "http."+server+"/.extraheader", "AUTHORIZATION: "+header)
	t.Chdir(dir)
}

func TestTheHeaderThatACheckoutLeavesIsSentToItsHostAlone(t *testing.T) {
	for _, included := range []bool{false, true} {
		t.Run(fmt.Sprint("included=", included), func(t *testing.T) {
			own, other := newWitness(t, wanting("left")), newWitness(t, wanting(""))
			header := basicHeader("x-access-token", "left")
			inCheckout(t, own.URL, header, included)
			var secrets []string
			check(pushOne(t, own.repo, Options{Secret: func(s string) { secrets = append(secrets, s) }}))
			check(pushOne(t, other.repo, Options{}))
			own.saw(t, header)
			other.saw(t, "")
			if !slices.Contains(secrets, "left") || !slices.Contains(secrets, strings.TrimPrefix(header, "Basic ")) {
				t.Errorf("the secrets to hide are %q", secrets)
			}
		})
	}
}

func TestExactlyOneCredentialIsSent(t *testing.T) {
	for _, c := range []struct{ token, userinfo, github, want string }{
		{"token", "me:url@", "github", basicHeader("x-access-token", "token")},
		{"token\r\n", "oauth2@", "", basicHeader("oauth2", "token")},
		{"", "me:url@", "github", basicHeader("me", "url")},
		{"", "me%40corp:a|b^c%2F@d@", "", basicHeader("me@corp", "a|b^c/@d")},
		{"", "", "github", basicHeader("x-access-token", "github")},
		{"", "", "", "Bearer left"},
	} {
		t.Run(c.want, func(t *testing.T) {
			host := newWitness(t, wanting(""))
			inCheckout(t, host.URL, "Bearer left", true)
			t.Setenv("GITHUB_SERVER_URL", host.URL)
			t.Setenv("GITHUB_TOKEN", c.github)
			check(pushOne(t, strings.Replace(host.repo, "//", "//"+c.userinfo, 1), Options{Token: c.token}))
			host.saw(t, c.want)
		})
	}
}

func TestGitHubsTokenGoesToNoOtherHost(t *testing.T) {
	host := newWitness(t, wanting(""))
	t.Setenv("GITHUB_TOKEN", "github")
	check(pushOne(t, host.repo, Options{}))
	host.saw(t, "")
}

func TestACredentialDoesNotFollowARedirect(t *testing.T) {
	for name, c := range map[string]struct{ token, userinfo, want string }{
		"a token":       {"token", "", basicHeader("x-access-token", "token")},
		"a URL's":       {"", "me:url@", basicHeader("me", "url")},
		"a checkout's ": {"", "", "Bearer left"},
	} {
		t.Run(name, func(t *testing.T) {
			moved := newWitness(t, wanting(""))
			old := newWitness(t, redirecting(moved.URL))
			inCheckout(t, old.URL, "Bearer left", false)
			check(pushOne(t, strings.Replace(old.repo, "//", "//"+c.userinfo, 1), Options{Token: c.token}))
			old.saw(t, c.want)
			moved.saw(t, "")
		})
	}
}

func TestTheHelperIsAskedWhenTheHostWantsACredentialAndIsToldTheResult(t *testing.T) {
	for password, verdict := range map[string]string{"right": "store", "wrong": "erase"} {
		t.Run(password, func(t *testing.T) {
			host, calls := newWitness(t, wanting("right")), filepath.Join(t.TempDir(), "calls")
			configure(t, "credential.helper", script(t, filepath.Join(t.TempDir(), "helper"),
				fmt.Sprintf("echo $1 >>'%s'; [ $1 != get ] || printf 'username=me\\npassword=%s\\n'", calls, password)))
			if err := pushOne(t, host.repo, Options{}); password == "wrong" {
				wantFailure(t, err, reasonCredentials, "credential helper", "EFGIT_TOKEN")
			} else {
				check(err)
			}
			host.saw(t, "", basicHeader("me", password))
			if got := string(must(os.ReadFile(calls))); got != "get\n"+verdict+"\n" {
				t.Errorf("the helper was called with %q", got)
			}
		})
	}
}
