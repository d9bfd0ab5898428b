package forge

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestADownloadStartsOverAndKeepsTheTokenFromTheStorage(t *testing.T) {
	const content = "the whole asset"
	tries := 0
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Authorization"); token != "" {
			t.Errorf("the storage got %q", token)
		}
		tries++
		if tries == 1 {
			_, _ = io.WriteString(w, content[:5])
		} else {
			_, _ = io.WriteString(w, content)
		}
	}))
	defer storage.Close()
	api := httptest.NewServer(http.RedirectHandler(storage.URL, http.StatusFound))
	defer api.Close()
	access := Access{API: api.URL, Token: "secret", RetryFor: time.Minute}
	client, err := Open(t.Context(), Repository{api.URL, "acme/game"}, access)
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "parts"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	asset := Asset{Size: int64(len(content))}
	for part := range int64(2) {
		if err := client.Download(t.Context(), asset, file, part*asset.Size); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(file.Name()); string(got) != strings.Repeat(content, 2) {
		t.Errorf("two parts give %q", got)
	}
}

func TestAQueryThatFailsIsNotAnAbsentRelease(t *testing.T) {
	for answer, fails := range map[string]bool{
		`{"data": {"repository": {"release": null}}}`:                                      false,
		`{"data": {"repository": {"release": null}}, "errors": [{"message": "Timedout"}]}`: true,
		`{"data": {"repository": null}}`:                                                   true,
	} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, answer)
		}))
		defer api.Close()
		client, err := Open(t.Context(), Repository{api.URL, "acme/game"}, Access{API: api.URL})
		if err != nil {
			t.Fatal(err)
		}
		if release, err := client.FindRelease(t.Context(), "efgit-db-main"); release != nil || (err != nil) != fails {
			t.Errorf("%s gives %v and the error %v", answer, release, err)
		}
	}
}
