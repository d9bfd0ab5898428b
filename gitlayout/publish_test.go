package gitlayout_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

func TestPromise1BodiesGoFirstAndTheFinalCommitChangesOnlyTheIndex(t *testing.T) {
	w := newWorld(t)
	w.publish(1, 100)
	added := strings.Fields(w.git("show", "--name-only", "--format=", "gh-pages~"))
	w.equal("the first commit", added, []string{".nojekyll", pathOf(1, 100), "efgit.json"})
	w.equal("the final commit", w.git("show", "--name-only", "--format=", "gh-pages"), "publication.json")
	w.equal("its subject", w.git("log", "-1", "--format=%s", "gh-pages"), "Publish "+generation(1)[:12]+" at cut 100")
	trailer := w.git("log", "-1", "--format=%(trailers:key=Efgit-Index,valueonly)", "gh-pages")
	w.equal("a trailer, as git reads it", trailer, w.git("rev-parse", "gh-pages:publication.json"))
	w.sound()
}

func TestPromise2APublicationTakesNothingAway(t *testing.T) {
	w := newWorld(t)
	theirs := w.foreign(func(c checkout) {
		c.write("index.html", []byte("the app"))
		c.write("bodies/readme.txt", []byte("theirs"))
		c.write("publication.json", []byte(`{"format":1,"mine":true,"snapshots":{}}`))
		c.etherfold(1, 100)
	})
	w.publish(1, 200)
	w.publish(2, 50)
	touched := w.git("diff", "--name-only", "--diff-filter=a", theirs, "gh-pages")
	w.equal("files changed or removed", touched, "publication.json")
	merged := w.git("show", "gh-pages:publication.json")
	w.equal("an unknown member survives", strings.Contains(merged, `"mine": true`), true)
	w.equal(".nojekyll on a branch that existed", w.has(".nojekyll"), false)
	w.refused(index.OlderCut, func() error { return second(w.Publish(ctx, offer(1, 199), gitlayout.PublishOptions{})) })

	w.publishWith(offer(1, 100), gitlayout.PublishOptions{Rules: index.Rules{AllowOlder: true}})
	w.equal("a flat body is copied", w.has(pathOf(1, 100)), false)
	w.equal("the log", w.log(), []string{"publish 100 rollback", "publish 50", "publish 200", "publish 100 foreign"})
	w.sound()
}

// racing returns an offer during whose first merge a rival acts.
func racing(o index.Offer, rival func()) index.Offer {
	makeBody := o.Snapshots[0].Make
	o.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
		if act := rival; act != nil {
			rival = nil
			act()
		}
		return makeBody(ctx)
	}
	return o
}

func TestPromise3TheLoserOfARaceMergesAgain(t *testing.T) {
	w := newWorld(t)
	w.publishWith(racing(offer(1, 100), func() { w.publish(2, 100) }), gitlayout.PublishOptions{})
	w.equal("cuts", w.cuts(2), []int{100, 100})

	err := second(w.Publish(ctx, racing(offer(1, 200), func() { w.publish(1, 300) }), gitlayout.PublishOptions{}))
	w.equal("losing to a later cut", format.Reason(err), index.OlderCut)
	w.equal("cuts", w.cuts(2), []int{300, 100})
	w.sound()
}

func TestAWriterThatAlwaysLosesGivesUp(t *testing.T) {
	w := newWorld(t)
	o, cut := offer(1, 100), int64(0)
	makeBody := o.Snapshots[0].Make
	o.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
		cut++
		w.publish(2, cut)
		return makeBody(ctx)
	}
	err := second(w.open(gitlayout.Options{RetryFor: time.Nanosecond}).Publish(ctx, o, gitlayout.PublishOptions{}))
	w.equal("the error", err != nil && strings.Contains(err.Error(), "other writers moved"), true)
	w.equal("cuts", w.cuts(2), []int64{0, cut})
}

func TestPromise4EveryCheckPrecedesTheFirstWrite(t *testing.T) {
	for reason, c := range map[string]struct {
		file, content string
		options       gitlayout.PublishOptions
	}{
		index.Unreadable:           {"publication.json", "", gitlayout.PublishOptions{}},
		gitlayout.NewerLayout:      {"efgit.json", `{"layout":3,"pins":[]}`, gitlayout.PublishOptions{}},
		gitlayout.UnreadableLedger: {"efgit.json", `{}`, gitlayout.PublishOptions{}},
		gitlayout.PathTaken:        {"bodies", "a file", gitlayout.PublishOptions{}},
		gitlayout.FileTooLarge:     {"app.js", "", gitlayout.PublishOptions{MaxFileSize: 100}},
		gitlayout.SiteFull: {
			"efgit.json", "\ufeff{\"layout\":1,\r\n\"bytes\":9900}", gitlayout.PublishOptions{MaxSiteSize: 10_000},
		},
	} {
		w := newWorld(t)
		w.foreign(func(co checkout) { co.write(c.file, []byte(c.content)) })
		objects := w.git("count-objects", "-v")
		w.refused(reason, func() error { return second(w.Publish(ctx, offer(1, 100), c.options)) })
		w.equal("objects after "+reason, w.git("count-objects", "-v"), objects)
	}
}

func TestPromise5ARerunMakesNoCommit(t *testing.T) {
	w := newWorld(t)
	first := w.publish(1, 100)
	w.equal("the second commit", w.publish(1, 100), "")
	w.equal("the tip", w.head(), first)
}

func TestABundleAloneIsOneCommit(t *testing.T) {
	w := newWorld(t)
	first := w.publish(1, 100)
	w.publishWith(withBundle(1, offer(1, 100)), gitlayout.PublishOptions{})
	w.equal("its parent", w.git("rev-parse", "gh-pages~"), first)
	changed := w.git("diff", "--name-only", first, "gh-pages")
	w.equal("the index changed", strings.Contains(changed, "publication.json"), false)
	w.sound()
}

func TestADryRunWritesNothing(t *testing.T) {
	w := newWorld(t)
	done := must(w.open(gitlayout.Options{DryRun: true}).Publish(ctx, offer(1, 100), gitlayout.PublishOptions{}))
	w.equal("outcome and commit", []any{done.Outcome, done.Commit, w.head()}, []any{index.Published, "", ""})
	w.equal("objects", w.git("count-objects"), "0 objects, 0 kilobytes")
}

func TestPublicationsShareABranchUnderPrefixes(t *testing.T) {
	w := newWorld(t)
	a := w.open(gitlayout.Options{SiteRoot: "docs/", Prefix: "a"})
	b := w.open(gitlayout.Options{SiteRoot: "docs", Prefix: "/docs/b"})
	must(a.Publish(ctx, offer(1, 100), gitlayout.PublishOptions{}))
	must(b.Publish(ctx, offer(1, 50), gitlayout.PublishOptions{}))
	w.equal("files", w.files(), []string{
		"docs/.nojekyll", "docs/a/" + pathOf(1, 100), "docs/a/efgit.json", "docs/a/publication.json",
		"docs/b/" + pathOf(1, 50), "docs/b/efgit.json", "docs/b/publication.json",
	})
	for range 2 {
		w.Branch = a
		w.equal("the log of a", w.log(), []string{"publish 100"})
		w.sound()
		w.Branch = b
		w.equal("the log of b", w.log(), []string{"publish 50"})
		must(a.Compact(ctx, newWorld(t).Branch))
	}
	for _, prefix := range []string{"../x", "a/.git", "a\\b"} {
		_, err := gitlayout.Open(ctx, gitlayout.Options{Repo: w.repo, Prefix: prefix})
		w.equal(prefix, format.Reason(err), format.Usage)
	}
}

func TestASiteCannotLeaveTheServedFolder(t *testing.T) {
	w := newWorld(t)
	w.foreign(func(c checkout) {
		c.write("secret", []byte("x"))
		c.write("docs/public", []byte("x"))
		c.ok(os.Symlink("../secret", filepath.Join(c.dir, "docs/link")))
	})
	site := must(w.open(gitlayout.Options{SiteRoot: "docs", Prefix: "data"}).Tip(ctx)).Site("")
	for body, want := range map[string]bool{"../public": true, "../../secret": false, "../link": false, "/docs/public": false} {
		w.equal(body, must(site.Has(ctx, body)), want)
	}
}

func TestAPublicationCannotSitAmongAnothersFiles(t *testing.T) {
	w := newWorld(t)
	for _, o := range []gitlayout.Options{{Prefix: "bodies"}, {Prefix: "data/previews/x"}, {Prefix: "efgit-page"}, {SiteRoot: "previews"}} {
		o.Repo = w.repo
		w.refused(format.Usage, func() error { return second(gitlayout.Open(ctx, o)) })
	}
}

func TestNoTextCanForgeATrailer(t *testing.T) {
	w := newWorld(t)
	hostile := " \"x\"\n\nEfgit-Action: prune\r\x1b[2J\x00"
	w.Branch = w.open(gitlayout.Options{SourceCommit: hostile, Run: hostile})
	w.publish(1, 100)
	actions := w.git("log", "-1", "--format=%(trailers:key=Efgit-Action,valueonly)", "gh-pages")
	w.equal("actions, as git reads them", actions, "publish")
	for r := range w.tip().Log(ctx, 0) {
		w.equal("the record", []string{r.Action, r.SourceCommit, r.Run}, []string{"publish", hostile, hostile})
	}
	w.sound()
}
