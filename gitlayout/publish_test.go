package gitlayout_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/world"
	"github.com/efgit/efgit/internal/tool/gittree"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

var manifest = "efgit-manifests/" + world.Generation(1) + ".txt"

func TestPromise1BodiesGoFirstAndTheFinalCommitChangesOnlyTheIndex(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Publish(1, 100)
	added := strings.Fields(w.Git("show", "--name-only", "--format=", "gh-pages~"))
	w.Equal("the first commit", added, []string{".nojekyll", world.PathOf(1, 100), manifest, "efgit.json"})
	w.Equal("the final commit", w.Git("show", "--name-only", "--format=", "gh-pages"), "publication.json")
	w.Equal(
		"its subject",
		w.Git("log", "-1", "--format=%s", "gh-pages"),
		"Publish "+world.Generation(1)[:12]+" at cut 100",
	)
	trailer := w.Git("log", "-1", "--format=%(trailers:key=Efgit-Index,valueonly)", "gh-pages")
	w.Equal("a trailer, as git reads it", trailer, w.Git("rev-parse", "gh-pages:publication.json"))
	w.Sound()
}

func TestPromise2APublicationTakesNothingAway(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	theirs := w.Foreign(func(c world.Checkout) {
		c.Write("index.html", []byte("the app"))
		c.Write("bodies/readme.txt", []byte("theirs"))
		c.Write("publication.json", []byte(`{"format":1,"mine":true,"snapshots":{}}`))
		c.Etherfold(1, 100)
	})
	w.Publish(1, 200)
	w.Publish(2, 50)
	touched := w.Git("diff", "--name-only", "--diff-filter=a", theirs, "gh-pages")
	w.Equal("files changed or removed", touched, "publication.json")
	merged := w.Git("show", "gh-pages:publication.json")
	w.Equal("an unknown member survives", strings.Contains(merged, `"mine": true`), true)
	w.Equal(".nojekyll on a branch that existed", w.Has(".nojekyll"), false)
	w.RefusesPublishing(publication.OlderCut, 1, 199)

	w.PublishWith(world.Offer(1, 100), gitlayout.PublishOptions{Rules: index.Rules{AllowOlder: true}})
	w.Equal("a flat body is copied", w.Has(world.PathOf(1, 100)), false)
	w.Equal("the log", w.Lines(), []string{"publish 100 rollback", "publish 50", "publish 200", "publish 100 foreign"})
	w.Sound()
}

func TestPromise3TheLoserOfARaceMergesAgain(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.PublishWith(world.Racing(world.Offer(1, 100), func() { w.Publish(2, 100) }), gitlayout.PublishOptions{})
	w.Equal("cuts", w.Cuts(2), []int{100, 100})

	err := world.Err(
		w.Branch.Publish(
			w.Context(),
			world.Racing(world.Offer(1, 200), func() { w.Publish(1, 300) }),
			gitlayout.PublishOptions{},
		),
	)
	w.Equal("losing to a later cut", format.Reason(err), publication.OlderCut)
	w.Equal("cuts", w.Cuts(2), []int{300, 100})
	w.Sound()
}

func TestAWriterThatAlwaysLosesGivesUp(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	o, cut := world.Offer(1, 100), int64(0)
	makeBody := o.Snapshots[0].Make
	o.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
		cut++
		w.Publish(2, cut)
		return makeBody(ctx)
	}
	err := world.Err(
		w.Open(gitlayout.Options{RetryFor: time.Nanosecond}).Publish(w.Context(), o, gitlayout.PublishOptions{}),
	)
	w.Equal("the error", err != nil && strings.Contains(err.Error(), "other writers moved"), true)
	w.Equal("cuts", w.Cuts(2), []int64{0, cut})
}

func TestPromise4EveryCheckPrecedesTheFirstWrite(t *testing.T) {
	t.Parallel()
	for reason, c := range map[string]struct {
		file, content string
		options       gitlayout.PublishOptions
	}{
		index.Unreadable:       {"publication.json", "", gitlayout.PublishOptions{}},
		ledger.NewerLayout:     {"efgit.json", `{"layout":4,"pins":[]}`, gitlayout.PublishOptions{}},
		ledger.Unreadable:      {"efgit.json", `{}`, gitlayout.PublishOptions{}},
		gittree.PathTaken:      {"bodies", "a file", gitlayout.PublishOptions{}},
		gitlayout.FileTooLarge: {"app.js", "", gitlayout.PublishOptions{MaxFileSize: 100}},
		gitlayout.SiteFull: {
			"efgit.json", "\ufeff{\"layout\":1,\r\n\"bytes\":9900}", gitlayout.PublishOptions{MaxSiteSize: 10_000},
		},
	} {
		w := world.New(t)
		w.Foreign(func(co world.Checkout) { co.Write(c.file, []byte(c.content)) })
		objects := w.Git("count-objects", "-v")
		w.Refused(
			reason,
			func() error { return world.Err(w.Branch.Publish(w.Context(), world.Offer(1, 100), c.options)) },
		)
		w.Equal("objects after "+reason, w.Git("count-objects", "-v"), objects)
	}
}

func TestPromise5ARerunMakesNoCommit(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	first := w.Publish(1, 100)
	w.Equal("the second commit", w.Publish(1, 100), "")
	w.Equal("the tip", w.Head(), first)
}

func TestABundleAloneIsOneCommit(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	first := w.Publish(1, 100)
	w.PublishWith(world.WithBundle(1, world.Offer(1, 100)), gitlayout.PublishOptions{})
	w.Equal("its parent", w.Git("rev-parse", "gh-pages~"), first)
	changed := w.Git("diff", "--name-only", first, "gh-pages")
	w.Equal("the index changed", strings.Contains(changed, "publication.json"), false)
	w.Sound()
}

func TestADryRunWritesNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	done := world.Must(
		w.Open(gitlayout.Options{DryRun: true}).Publish(w.Context(), world.Offer(1, 100), gitlayout.PublishOptions{}),
	)
	w.Equal("outcome and commit", []any{done.Outcome, done.Commit, w.Head()}, []any{index.Published, "", ""})
	w.Equal("objects", w.Git("count-objects"), "0 objects, 0 kilobytes")
}

func TestPublicationsShareABranchUnderPrefixes(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	a := w.Open(gitlayout.Options{SiteRoot: "docs/", Prefix: "a"})
	b := w.Open(gitlayout.Options{SiteRoot: "docs", Prefix: "/docs/b"})
	world.Must(a.Publish(w.Context(), world.Offer(1, 100), gitlayout.PublishOptions{}))
	world.Must(b.Publish(w.Context(), world.Offer(1, 50), gitlayout.PublishOptions{}))
	w.Equal("files", w.Files(), []string{
		"docs/.nojekyll",
		"docs/a/" + world.PathOf(1, 100),
		"docs/a/" + manifest,
		"docs/a/efgit.json",
		"docs/a/publication.json",
		"docs/b/" + world.PathOf(1, 50),
		"docs/b/" + manifest,
		"docs/b/efgit.json",
		"docs/b/publication.json",
	})
	for range 2 {
		w.Branch = a
		w.Equal("the log of a", w.Lines(), []string{"publish 100"})
		w.Sound()
		w.Branch = b
		w.Equal("the log of b", w.Lines(), []string{"publish 50"})
		w.Branch = a
		w.Compact()
	}
	for _, prefix := range []string{"../x", "a/.git", "a\\b"} {
		_, err := gitlayout.Open(w.Context(), gitlayout.Options{Repo: w.Repo, Prefix: prefix})
		w.Equal(prefix, format.Reason(err), format.Usage)
	}
}

func TestASiteCannotLeaveTheServedFolder(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Foreign(func(c world.Checkout) {
		c.Write("secret", []byte("x"))
		c.Write("docs/public", []byte("x"))
		c.OK(os.Symlink("../secret", filepath.Join(c.Dir, "docs/link")))
	})
	site := world.Must(w.Open(gitlayout.Options{SiteRoot: "docs", Prefix: "data"}).Tip(w.Context())).Site("")
	for body, want := range map[string]bool{"../public": true, "../../secret": false, "../link": false, "/docs/public": false} {
		w.Equal(body, world.Must(site.Has(w.Context(), body)), want)
	}
}

func TestAPublicationCannotSitAmongAnothersFiles(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for _, o := range []gitlayout.Options{{Prefix: "bodies"}, {Prefix: "data/previews/x"}, {Prefix: "efgit-page"}, {SiteRoot: "previews"}} {
		o.Repo = w.Repo
		w.Refused(format.Usage, func() error { return world.Err(gitlayout.Open(w.Context(), o)) })
	}
}

func TestNoTextCanForgeATrailer(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	hostile := " \"x\"\n\nEfgit-Action: prune\r\x1b[2J\x00"
	w.Branch = w.Open(gitlayout.Options{SourceCommit: hostile, Run: hostile})
	w.Publish(1, 100)
	actions := w.Git("log", "-1", "--format=%(trailers:key=Efgit-Action,valueonly)", "gh-pages")
	w.Equal("actions, as git reads them", actions, "publish")
	for r := range w.Tip().Log(w.Context(), 0) {
		w.Equal("the record", []string{r.Action, r.SourceCommit, r.Run}, []string{"publish", hostile, hostile})
	}
	w.Sound()
}

func TestAWriteNamesItsOwnCommitAlthoughAPreviewFollowsIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	good := w.Publish(1, 100)
	w.Publish(1, 200)
	w.Preview("pr-1", 1, 200)
	action := func(commit string) string {
		return w.Git("log", "-1", "--format=%(trailers:key=Efgit-Action,valueonly)", commit)
	}
	w.Equal("the commit that it names", action(w.RollBackTo(good)), "rollback")
	w.Equal("the tip", action("gh-pages"), "preview-follow")
}
