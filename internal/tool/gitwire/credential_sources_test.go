package gitwire

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/testrepos/githost"
)

// accepting serves only requests that have this header.
func accepting(name, value string) func(string) http.Handler {
	return func(root string) http.Handler {
		server := &githost.Server{Root: root}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(name) != value {
				w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
				http.Error(w, "who are you?", http.StatusUnauthorized)
				return
			}
			server.ServeHTTP(w, r)
		})
	}
}

func TestALoginIsFoundWhereGitFindsOne(t *testing.T) {
	const long = "acme-games-and-simulations"
	const helper = "[credential]\nhelper = \"!echo password=secret; :\"\n"
	for name, c := range map[string]struct{ inURL, netrc, config, user, password string }{
		"a long name and the helper": {inURL: long, config: helper, user: long, password: "secret"},
		"a token as the name":        {inURL: long, user: long},
		"a short name alone":         {inURL: "me", user: "me"},
		"netrc": {
			netrc: "# mine\r\nmachine other.invalid login a password b\r\n\r\n" +
				"machine 127.0.0.1\r\n login me\r\n password se#cret\r\n",
			user: "me", password: "se#cret",
		},
		"netrc with two users": {
			inURL: "me", user: "me", password: "secret",
			netrc: "machine 127.0.0.1 login a password b\nmachine 127.0.0.1 login me password secret\n",
		},
		"netrc's default": {
			netrc: "machine other.invalid login a password b\ndefault login me password secret\n",
			user:  "me", password: "secret",
		},
		"a stale netrc and the helper": {
			inURL: "me", netrc: "machine 127.0.0.1 login me password old\n", config: helper,
			user: "me", password: "secret",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))
			check(os.WriteFile(filepath.Join(home, "config"), []byte(c.config), 0o600))
			check(os.WriteFile(filepath.Join(home, ".netrc"), []byte(c.netrc), 0o600))
			host := newWitness(t, accepting("Authorization", basicHeader(c.user, c.password)))
			location := host.repo
			if c.inURL == "" { // what git makes of a name in the URL depends on its version of curl
				git(t, home, "ls-remote", location)
			} else {
				location = strings.Replace(location, "//", "//"+c.inURL+"@", 1)
			}
			var secrets []string
			check(pushOne(t, location, Options{Secret: func(s string) { secrets = append(secrets, s) }}))
			if c.password != "" && !slices.Contains(secrets, c.password) ||
				c.user == long && !slices.Contains(secrets, long) {
				t.Errorf("the secrets to hide are %q", secrets)
			}
		})
	}
}

func TestNetrcHasQuotesMacrosAndOtherToolsWords(t *testing.T) {
	const text = "macdef init\nmachine a login x\n\nmachine a port 443 login \"the user\" password \"a \\\"b\\\"\"\n" +
		"machine b login machine password default"
	want := []netrcEntry{{"a", false, "the user", `a "b"`}, {"b", false, "machine", "default"}}
	if got := parseNetrc(text); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAskpassIsAskedWithAndWithoutGit(t *testing.T) {
	host := newWitness(t, accepting("Authorization", basicHeader("me", "secret")))
	const answers = `case "$1" in "Username for 'http://127"*) echo me;; "Password for 'http://me@127"*) echo secret;; esac`
	t.Setenv("GIT_ASKPASS", script(t, filepath.Join(t.TempDir(), "askpass"), answers))
	must(open(t, host.repo, Options{}).Ref(t.Context(), branch))
	withoutGit(t, func() {
		r := open(t, host.repo, Options{})
		must(r.Ref(t.Context(), branch))
	})
}

func TestProactiveAuthSendsALoginBeforeTheHostAsks(t *testing.T) {
	host := newWitness(t, wanting("secret"))
	configure(t, "http.proactiveAuth", "basic", "credential.helper", "!echo username=me; echo password=secret; :")
	check(pushOne(t, host.repo, Options{}))
	host.saw(t, basicHeader("me", "secret"))
}

func TestACookieFileIsSentToItsHost(t *testing.T) {
	host, file := newWitness(t, accepting("Cookie", "o=secret")), filepath.Join(t.TempDir(), "cookies")
	const cookies = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\to\tsecret\n" +
		"other.invalid\tTRUE\t/\tFALSE\t0\ta\tb\n127.0.0.1\tFALSE\t/\tFALSE\t1\texpired\tb\n"
	check(os.WriteFile(file, []byte(cookies), 0o600))
	configure(t, "http.cookieFile", file)
	git(t, t.TempDir(), "ls-remote", host.repo)
	check(pushOne(t, host.repo, Options{}))
}

func TestAnOrganisationsNameIsNotHidden(t *testing.T) {
	const name = "acme-games-and-simulations"
	open(t, "https://"+name+"@host.invalid/"+name+"/site", Options{Secret: func(s string) {
		if s == name {
			t.Error("the name counts as a secret")
		}
	}})
}
