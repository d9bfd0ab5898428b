package review

import (
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/preview"
)

func TestAPreviewsURLOnGitHubPages(t *testing.T) {
	for want, branch := range map[string]gitlayout.Options{
		"https://acme.github.io/game/previews/pr-1/publication.json":       {SiteRoot: "docs"},
		"https://acme.github.io/game/a%20b/previews/pr-1/publication.json": {Prefix: "a b/"},
		"https://acme.github.io/game/data/previews/pr-1/publication.json":  {SiteRoot: "docs", Prefix: "data"},
		"https://acme.github.io/game/state/previews/pr-1/publication.json": {SiteRoot: "docs", Prefix: "docs/state"},
	} {
		job := Job{Preview: preview.ID{Name: "pr-1"}, Repos: []gitlayout.Options{branch}}
		got, err := job.indexURL("git@github.com:acme/game.git")
		if err != nil || got != want {
			t.Errorf("%+v gives %s and %v, want %s", branch, got, err, want)
		}
	}
}
