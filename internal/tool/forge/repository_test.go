package forge

import (
	"strings"
	"testing"
)

func TestParseRepository(t *testing.T) {
	for location, want := range map[string]Repository{
		"https://github.com/acme/game":                    {gitHub, "acme/game"},
		"https://x:secret@GitHub.com:443/acme/game.git/":  {gitHub, "acme/game"},
		"git@github.com:acme/.github.git":                 {gitHub, "acme/.github"},
		"ssh://git@forge.example:2222/acme/game.git":      {"https://forge.example", "acme/game"},
		"http://127.0.0.1:3000/gitea/acme/game":           {"http://127.0.0.1:3000/gitea", "acme/game"},
		"https://github.com@forge.example/acme/game":      {"https://forge.example", "acme/game"},
		"https://forge.example/acme/game?token=x#section": {"https://forge.example", "acme/game"},
		"acme/game":                          {},
		"/srv/git/acme/game.git":             {},
		"C:/git/acme/game":                   {},
		"file:///acme/game":                  {},
		"https://github.com/acme":            {},
		"https://github.com/acme/..":         {},
		"https://github.com/../acme/game":    {},
		"https://github.com/acme/game%3Fx=1": {},
		"https://a)b/acme/game":              {},
	} {
		if got, err := ParseRepository(location); got != want || (err != nil) != (want == Repository{}) {
			t.Errorf("%s gives %#v, %v; want %#v", location, got, err, want)
		}
	}
}

func TestAddressesThatGitHubHosts(t *testing.T) {
	for _, c := range []struct {
		repository Repository
		api, pages string
	}{
		{Repository{gitHub, "Acme/Game"}, "https://api.github.com", "https://acme.github.io/Game/"},
		{Repository{gitHub, "acme/acme.github.io"}, "https://api.github.com", "https://acme.github.io/"},
		{Repository{"https://acme.ghe.com", "acme/game"}, "https://api.acme.ghe.com", ""},
		{Repository{"https://forge.example/acme.ghe.com", "acme/game"}, "", ""},
	} {
		if api, pages := hostedAPI(c.repository.Server), c.repository.PagesURL(); api != c.api || pages != c.pages {
			t.Errorf("%s has the API %q and the site %q; want %q and %q", c.repository, api, pages, c.api, c.pages)
		}
	}
}

func TestAJobsTokenIsForItsOwnServerAlone(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "secret")
	for _, c := range []struct {
		job, server string
		gets        bool
	}{
		{"", gitHub, true},
		{"", "http://github.com", false},
		{"", "https://github.com.forge.example", false},
		{"https://Forge.example/", "https://forge.example", true},
		{"https://forge.example", gitHub, false},
		{"https://forge.example", "https://forge.example:8443", false},
		{"https://example.org/gitea", "https://example.org/gitea", true},
		{"https://example.org/gitea", "https://example.org/someones-app", false},
	} {
		t.Setenv("GITHUB_SERVER_URL", c.job)
		if token := CurrentJob().Access(Repository{c.server, "acme/game"}).Token; (token != "") != c.gets {
			t.Errorf("a job on %q gives %s the token %q", c.job, c.server, token)
		}
	}
}

func FuzzParseRepository(f *testing.F) {
	f.Add("https://me:secret@forge.invalid:3000/git/team/game.git/")
	f.Add("git@forge.invalid:team/game.git")
	f.Fuzz(func(t *testing.T, location string) {
		r, err := ParseRepository(location)
		if err != nil {
			return
		}
		// It goes into a comment's Markdown and an API's path as it is.
		if strings.ContainsAny(r.String(), "@ <>()?#%\n") || strings.Contains(r.String()+"/", "/../") {
			t.Errorf("%q gives %q", location, r)
		}
	})
}
