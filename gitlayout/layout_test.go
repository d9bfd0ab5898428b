package gitlayout_test

import (
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/internal/preview"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/world"
)

// The bundle is a branch as layout 1's first release wrote it. It is never written again.
func TestABranchOfLayout1OpensWhole(t *testing.T) {
	w := world.New(t)
	w.Git("fetch", "-q", world.Must(filepath.Abs("testdata/layout-1.bundle")), "gh-pages:gh-pages")
	w.Sound()
	w.Equal("the log", w.Lines(), []string{
		"preview-publish 600", "rollback 400 rollback", "publish 500", "publish 400",
		"prune 0", "publish 300", "pin 0", "publish 200", "publish 100", "publish 50 foreign",
	})
	want := preview.ID{Name: "pr-7", SourceRepo: "https://forge.invalid/team/game", PR: 7}
	w.Equal("the preview", world.Must(preview.Read(w.Context(), w.Tip(), "pr-7")).ID, want)

	w.Now = w.Now.AddDate(1, 0, 0)
	w.RefusesPublishing(publication.Held, 2, 700)
	w.Publish(1, 700)
	w.Now = w.Now.AddDate(0, 0, 2)
	w.Prune(world.Day, 0)
	w.Equal("the cuts", w.Cuts(2), []int64{700, 400})
	w.Equal("the pinned body is there", w.Has(world.PathOf(1, 100)), true)
	w.Equal("a superseded body is there", w.Has(world.PathOf(1, 300)), false)
	w.Sound()
}
