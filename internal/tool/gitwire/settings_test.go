package gitwire

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/efgit/efgit/testrepos/githost"
)

func TestALocationResolvesAsInGit(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init", "--quiet")
	for _, pair := range [][2]string{
		{"remote.plain.url", "https://a.invalid/site.git"},
		{"remote.short.url", "forge:team/site.git"},
		{"remote.longer.url", "forge:secret/site.git"},
		{"remote.split.url", "forge:team/site.git"},
		{"remote.split.pushurl", "forge:secret/push.git"},
		{"remote.split.pushurl", "https://a.invalid/second.git"},
		{"remote.both.url", "forge:one.git"},
		{"remote.both.url", "forge:two.git"},
		{"remote.mixed.url", "forge:one.git"},
		{"remote.mixed.url", "https://a.invalid/two.git"},
		{"url.https://b.invalid/.insteadOf", "forge:"},
		{"url.https://C.invalid/.insteadOf", "forge:secret/"},
		{"url.git@a.invalid:.pushInsteadOf", "https://a.invalid/"},
	} {
		git(t, dir, "config", "--add", pair[0], pair[1])
	}
	t.Chdir(dir)
	config := must(loadConfig(t.Context()))
	for name := range strings.FieldsSeq(git(t, dir, "remote")) {
		reads, writes, err := config.locate(t.Context(), name)
		check(err)
		got := reads + "\n" + strings.Join(writes, "\n")
		fetchURL := git(t, dir, "remote", "get-url", name)
		want := fetchURL + "\n" + git(t, dir, "remote", "get-url", "--push", "--all", name)
		if got != want {
			t.Errorf("%s is %q, and to git %q", name, got, want)
		}
	}
}

func TestAProxyIsChosenAsInGit(t *testing.T) {
	for name, c := range map[string]struct {
		set     func(t *testing.T, proxy, host string)
		proxied bool
	}{
		"http_proxy": {func(t *testing.T, proxy, _ string) { t.Setenv("http_proxy", proxy) }, true},
		"HTTP_PROXY": {func(t *testing.T, proxy, _ string) { t.Setenv("HTTP_PROXY", proxy) }, runtime.GOOS == "windows"},
		"ALL_PROXY": {func(t *testing.T, proxy, _ string) {
			t.Setenv("ALL_PROXY", strings.TrimPrefix(proxy, "http://"))
		}, true},
		"http.proxy": {func(t *testing.T, proxy, _ string) { configure(t, "http.proxy", proxy) }, true},
		"no_proxy": {func(t *testing.T, proxy, _ string) {
			t.Setenv("http_proxy", proxy)
			t.Setenv("no_proxy", "example.invalid, 127.0.0.0/8")
		}, false},
		"an empty setting for the URL": {func(t *testing.T, proxy, host string) {
			configure(t, "http."+host+".proxy", "", "http.proxy", proxy)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			// A git server answers a request for an absolute URL too, so it can stand where a proxy would.
			direct, proxy := &githost.Server{}, &githost.Server{}
			location := serve(t, newBare(t), direct)
			proxyURL := strings.TrimSuffix(serve(t, newBare(t), proxy), "/site.git")
			c.set(t, proxyURL, strings.TrimSuffix(location, "/site.git"))
			check(pushOne(t, location, Options{}))
			if proxy.Requests.Load() > 0 != c.proxied || direct.Requests.Load() > 0 == c.proxied {
				t.Errorf("the proxy had %d requests and the host %d", proxy.Requests.Load(), direct.Requests.Load())
			}
		})
	}
}

// serveTLS returns a repository's URL, and a file with the certificate that vouches for it, saved as on Windows.
func serveTLS(t *testing.T, handler http.Handler) (location, authority string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority = filepath.Join(t.TempDir(), "ca.pem")
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	check(os.WriteFile(authority, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o666))
	return server.URL + "/site.git", authority
}

func TestAnAuthorityIsTrustedOnlyWhenGitIsToldTo(t *testing.T) {
	for name, set := range map[string]func(t *testing.T, authority string){
		"GIT_SSL_CAINFO": func(t *testing.T, authority string) { t.Setenv("GIT_SSL_CAINFO", authority) },
		"http.sslCAInfo": func(t *testing.T, authority string) { configure(t, "http.sslCAInfo", authority) },
		"http.sslCAPath": func(t *testing.T, authority string) { configure(t, "http.sslCAPath", filepath.Dir(authority)) },
		"http.sslVerify": func(t *testing.T, _ string) { configure(t, "http.sslVerify", "false") },
	} {
		t.Run(name, func(t *testing.T) {
			location, authority := serveTLS(t, &githost.Server{Root: filepath.Dir(newBare(t))})
			wantFailure(t, pushOne(t, location, Options{}), reasonUntrusted, "http.sslCAInfo")
			set(t, authority)
			check(pushOne(t, location, Options{}))
		})
	}
}

func TestAPinnedKeyMustBeTheHosts(t *testing.T) {
	location, authority := serveTLS(t, &githost.Server{Root: filepath.Dir(newBare(t))})
	block, _ := pem.Decode([]byte(readText(authority)))
	key := must(x509.ParseCertificate(block.Bytes)).RawSubjectPublicKeyInfo
	keyFile := authority + ".pub"
	check(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: key}), 0o666))
	other := pinOf([]byte("another key"))
	cases := map[string]bool{other + ";" + pinOf(key): true, keyFile: true, other: false, "absent": false}
	for pins, matches := range cases {
		configure(t, "http.sslVerify", "false", "http.pinnedPubkey", pins)
		_, err := open(t, location, Options{}).Ref(t.Context(), branch)
		if matches {
			check(err)
			git(t, ".", "ls-remote", location)
		} else {
			wantFailure(t, err, reasonUntrusted, "http.pinnedPubkey")
		}
	}
}

func TestAProxyOverHTTPSHasItsOwnAuthority(t *testing.T) {
	proxy, authority := serveTLS(t, &githost.Server{Root: filepath.Dir(newBare(t))})
	location := newWitness(t, func(string) http.Handler { return http.NotFoundHandler() }).repo
	t.Setenv("http_proxy", strings.TrimSuffix(proxy, "/site.git"))
	wantFailure(t, pushOne(t, location, Options{}), reasonUntrusted)
	configure(t, "http.proxySSLCAInfo", authority)
	check(pushOne(t, location, Options{}))
}

func TestGitsConfigurationMayResolveAHost(t *testing.T) {
	u := must(url.Parse(serve(t, newBare(t), &githost.Server{})))
	u.Host = "host.invalid:" + u.Port()
	configure(t, "http.curloptResolve", "+"+u.Host+":127.0.0.1")
	check(pushOne(t, u.String(), Options{}))
}

func TestAnExtraHeaderMayNameTheHost(t *testing.T) {
	server := &githost.Server{}
	host := newWitness(t, func(root string) http.Handler {
		server.Root = root
		sites := http.NewServeMux()
		sites.Handle("site.invalid/", server)
		return sites
	})
	configure(t, "http.extraHeader", "Host: site.invalid")
	check(pushOne(t, host.repo, Options{}))
}

func TestWhatOnlyGitSpeaksIsReachedThroughGit(t *testing.T) {
	dir, h := newBare(t), &history{}
	check(h.push(t, open(t, dir, Options{}), []byte("one")))
	git(t, dir, "update-server-info")
	dumb := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer dumb.Close()
	wantFailure(t, pushOne(t, dumb.URL, Options{}), reasonNoRepository, "https::")
	h.readBack(t, open(t, "https::"+dumb.URL, Options{}))

	kerberos := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Negotiate")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer kerberos.Close()
	wantFailure(t, pushOne(t, kerberos.URL, Options{}), reasonCredentials, "Negotiate", "https::")
}

func TestARedirectNeverLeavesHTTPS(t *testing.T) {
	plain := newWitness(t, wanting(""))
	location, authority := serveTLS(t, redirecting(plain.URL)(""))
	t.Setenv("GIT_SSL_CAINFO", authority)
	wantFailure(t, pushOne(t, location, Options{Token: "token"}), reasonRedirect, "not secure")
	plain.saw(t)
}

func TestAServerWithNoPartialFetchIsWarnedOfOnce(t *testing.T) {
	for noFilter, want := range map[bool]int{false: 0, true: 1} {
		dir, h, warnings := newBare(t), &history{}, 0
		check(h.push(t, open(t, dir, Options{}), similar(3)...))
		location := serve(t, dir, &githost.Server{NoFilter: noFilter})
		h.readBack(t, open(t, location, Options{Warn: func(string) { warnings++ }}))
		if warnings != want {
			t.Errorf("with NoFilter %v there were %d warnings", noFilter, warnings)
		}
	}
}
