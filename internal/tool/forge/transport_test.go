package forge

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format"
)

const openPullText = `{"number": 7, "state": "open"}`

var openPull = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, openPullText)
})

// openWith opens a client of a server, with this as git's configuration.
func openWith(t *testing.T, server, config string) *Client {
	file := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", file)
	client, err := Open(t.Context(), Repository{server, "acme/game"}, Access{API: server + giteaAPI})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func askWith(t *testing.T, server, config string) error {
	_, err := openWith(t, server, config).PullRequest(t.Context(), 7)
	return err
}

func TestTheAPIIsTrustedAsGitTrustsTheRepository(t *testing.T) {
	server := httptest.NewUnstartedServer(openPull)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.ToSlash(filepath.Join(t.TempDir(), "ca.pem"))
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(authority, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_SSL_CAINFO", "")
	for section, trusted := range map[string]bool{
		`[http]`: true,
		`[http "` + server.URL + `/acme/game.git"]`: true,
		`[http "https://other.invalid"]`:            false,
	} {
		err := askWith(t, server.URL, section+"\nsslCAInfo = "+authority)
		if trusted && err != nil || !trusted && format.Explain(err).Reason != reasonUntrusted {
			t.Errorf("with %s: %v", section, err)
		}
	}
}

func TestTheAPIIsReachedThroughGitsProxy(t *testing.T) {
	direct, proxy := httptest.NewServer(http.NotFoundHandler()), httptest.NewServer(openPull)
	defer direct.Close()
	defer proxy.Close()
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	for _, section := range []string{"[http]", "[remote \"forge\"]\nurl = " + direct.URL + "/acme/game.git"} {
		if err := askWith(t, direct.URL, section+"\nproxy = "+proxy.URL); err != nil {
			t.Errorf("with %s: %v", section, err)
		}
	}
}

func TestAnAssetIsMovedThroughGitsProxy(t *testing.T) {
	direct, proxy := httptest.NewServer(http.NotFoundHandler()), httptest.NewServer(openPull)
	defer direct.Close()
	defer proxy.Close()
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	client := openWith(t, direct.URL, "[http]\nproxy = "+proxy.URL)
	file, err := os.Create(filepath.Join(t.TempDir(), "asset"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := client.Download(t.Context(), Asset{Size: int64(len(openPullText))}, file, 0); err != nil {
		t.Error(err)
	}
}
