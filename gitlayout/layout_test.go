package gitlayout_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// The bundle is a branch as layout 1's first release wrote it. It is never written again.
func TestABranchOfLayout1OpensWhole(t *testing.T) {
	w := newWorld(t)
	w.git("fetch", "-q", must(filepath.Abs("testdata/layout-1.bundle")), "gh-pages:gh-pages")
	w.sound()
	w.equal("the log", w.log(), []string{
		"preview-publish 600", "rollback 400 rollback", "publish 500", "publish 400",
		"prune 0", "publish 300", "pin 0", "publish 200", "publish 100", "publish 50 foreign",
	})
	want := gitlayout.Preview{Name: "pr-7", SourceRepo: "https://forge.invalid/team/game", PR: 7}
	w.equal("the preview", must(w.tip().Preview(ctx, "pr-7")).Preview, want)

	w.now = w.now.AddDate(1, 0, 0)
	w.refused(index.Held, func() error { return second(w.Publish(ctx, offer(2, 700), gitlayout.PublishOptions{})) })
	w.publish(1, 700)
	w.now = w.now.AddDate(0, 0, 2)
	must(w.Prune(ctx, 24*time.Hour, 0))
	w.equal("the cuts", w.cuts(2), []int64{700, 400})
	w.equal("the pinned body is there", w.has(pathOf(1, 100)), true)
	w.equal("a superseded body is there", w.has(pathOf(1, 300)), false)
	w.sound()
}
