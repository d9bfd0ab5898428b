package database

import (
	"bytes"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/publication"
	"github.com/efgit/efgit/internal/testkit/etherfold"
	"github.com/efgit/efgit/internal/testkit/needs"
)

var lossy = etherfold.Node{Omits: []int64{1000900}}

func TestEveryNewBundleAndSourceHasRoom(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	for n := 2; n <= 5; n++ {
		w.bundle, w.source = n, etherfold.Source(n)
		w.run(Cache, "published copied")
	}
	w.equal("the copies", w.days(), "[2026-09-01]")
}

func TestAHostThatFailsIsNotALostCopy(t *testing.T) {
	w := newWorld(t)
	w.retryFor(time.Minute)
	w.releases.Fail("POST /uploads", 1)
	w.run(Nothing, "published copied")
	w.loseCache()
	w.retryFor(0)
	for _, request := range []string{"GET /storage", "POST /api/graphql", "GET /api/v3/repos/acme/game/releases"} {
		w.releases.Fail(request, 1000)
		if _, err := w.prepare(NoRefold); err == nil || !strings.Contains(err.Error(), "HTTP 502") {
			t.Errorf("while %s fails, the error is %v", request, err)
		}
	}
	w.retryFor(time.Minute)
	w.releases.Fail("GET /storage", 1)
	w.run(Copy, "unchanged copied")
}

func TestWithNoCopyTheSeedOfTheStreamIsTaken(t *testing.T) {
	w := newWorld(t)
	w.seed = true
	w.run(Nothing, "published copied")
	w.equal("the warnings", w.warnings, []string{FromNothing})
	w.loseCache()
	w.check(os.RemoveAll(w.releases.Dir))
	w.chain.Play(1)
	w.run(Seed, "published copied")

	w.source = etherfold.Source(2)
	_, err := w.prepare(Seed)
	w.equal("a refold from a seed of another stream", format.Reason(err), "no-seed")
}

func TestASeedThatNoKeyOfTheProjectSignedIsNotTaken(t *testing.T) {
	w := newWorld(t)
	w.seed = true
	w.run(Nothing, "published copied")
	w.loseCache()
	_, public, err := signature.Generate()
	w.check(err)
	w.job.Site.Keys, err = signature.Parse([]string{public}, "")
	w.check(err)
	_, err = w.prepare(Seed)
	w.equal("a refold from the seed", format.Reason(err), "unsigned")
}

func TestOnlyAComparedDatabaseIsCopied(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	w.nextDay()

	// A half-folded one stays in the cache.
	w.starts(Nothing, Nothing)
	w.fold(etherfold.Node{StallAt: 1001000})
	w.finish("older-cut unchanged")
	w.equal("the copies", w.days(), "[2026-09-01]")

	// An idle run reads no row, so keep compares.
	w.chain.Idle(1)
	w.run(Cache, "skipped copied")
	w.nextDay()
	w.starts(NoRefold, Cache)
	w.check(os.Remove(w.job.Path))
	w.fold(lossy)
	w.finish("skipped contradicts")
	w.equal("the copies", w.days(), "[2026-09-01 2026-09-02]")
	w.run(Copy, "skipped copied")
}

func TestABadDatabaseIsDropped(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	w.nextDay()
	w.chain.Play(1)
	w.check(os.Remove(w.job.Path))
	w.fold(lossy)
	w.finish("contradicts dropped")

	w.starts(NoRefold, Copy)
	w.fold(etherfold.Node{})
	w.check(os.Truncate(w.job.Path, 20_000))
	w.finish("inconsistent-database dropped")
	w.equal("the copies", w.days(), "[2026-09-01]")
	w.run(Copy, "published copied")
}

func TestDamageIsPassedOver(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	w.nextDay()
	w.chain.Play(1)
	w.run(Cache, "published copied")
	w.check(os.Truncate(w.job.Path, 20_000))
	newest, err := os.ReadFile(w.assets()[1])
	w.check(err)
	newest[len(newest)-6] ^= 1 // in gzip's checksum
	w.check(os.WriteFile(w.assets()[1], newest, 0o666))
	w.equal("the copy", w.starts(NoRefold, Copy).Copy, filepath.Base(w.assets()[0]))
	w.equal("the warnings", w.warnings, []string{DroppedDatabase, DamagedCopy})
}

func TestAKilledFoldIsRolledBack(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	db, err := sql.Open("sqlite", w.job.Path)
	w.check(err)
	db.SetMaxOpenConns(1)
	// With so small a cache the transaction spills into the file.
	_, err = db.Exec(`PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN; DELETE FROM _emissions;
		CREATE TABLE spill AS SELECT zeroblob(1000000)`)
	w.check(err)
	killed := filepath.Join(w.dir, "killed here")
	w.check(os.CopyFS(killed, os.DirFS(filepath.Dir(w.job.Path))))
	w.check(db.Close())
	w.job.Path = filepath.Join(killed, "indexer.db")
	_, err = os.Stat(w.job.Path + journalEnding)
	w.check(err)
	w.bundle = 2
	w.run(Cache, "published copied")
	w.equal("the warnings", w.warnings, []string{})
}

func TestARefoldWaitsForItsCorrection(t *testing.T) {
	w := newWorld(t)
	w.starts(NoRefold, Nothing)
	w.fold(lossy)
	w.finish("published copied")
	w.chain.Play(1)
	w.starts(Nothing, Nothing)
	w.fold(etherfold.Node{})
	w.finish("contradicts unchanged")
	w.run(Cache, "contradicts unchanged")

	// Today's copy is wrong, so a new one stays due until it is there.
	w.releases.Fail("POST /uploads", 1000)
	if _, err := w.job.Keep(t.Context(), w.publish(true)); err == nil {
		t.Error("a failed upload is no error")
	}
	w.releases.Fail("", 0)
	w.run(Cache, "unchanged copied")

	// Once the site agrees with it, it is a database like any other.
	kept, err := w.job.Keep(t.Context(), Result{Outcome: "refused", Reason: index.Contradicts})
	w.check(err)
	w.equal("a later contradiction", kept.Outcome, Dropped)
	w.chain.Play(1)
	w.run(Copy, "published copied")
}

func TestAHeldDatabaseDisplacesNoGoodCopy(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	for range 2 {
		w.nextDay()
		for _, want := range []string{Copied, Unchanged} {
			kept, err := w.job.Keep(t.Context(), Result{Outcome: "refused", Reason: publication.Held})
			w.check(err)
			w.equal("keep", kept.Outcome, want)
		}
	}
	w.equal("the copies", w.days(), "[2026-09-01 held-2026-09-03]")
	w.equal("the copy", w.starts(Copy, Copy).Copy, filepath.Base(w.assets()[0]))
	w.check(os.Remove(w.assets()[0]))
	w.equal("the last copy", w.starts(Copy, Copy).Copy, filepath.Base(w.assets()[0]))
	w.check(os.Remove(w.assets()[0]))
	_, err := w.prepare(Copy)
	w.equal("with no copy", format.Reason(err), NoCopy)
}

func TestALargeCopyIsSplit(t *testing.T) {
	w := newWorld(t)
	w.releases.MaxSize, w.job.PartSize = 1001, 1000
	w.run(Nothing, "published copied")
	parts := w.assets()
	if len(parts) < 2 {
		t.Fatalf("the assets are %q", parts)
	}

	// An upload that fails half way deletes nothing, and is not a copy.
	w.nextDay()
	half := filepath.Join(filepath.Dir(parts[0]), "2026-09-02T000000Z.tar.gz.001-of-002")
	w.check(os.WriteFile(half, []byte("half"), 0o666))
	w.releases.Fail("POST /uploads", 1000)
	if _, err := w.job.Keep(t.Context(), w.publish(false)); err == nil {
		t.Error("a failed upload is no error")
	}
	w.loseCache()
	if name := w.starts(NoRefold, Copy).Copy; !strings.HasPrefix(name, "2026-09-01") || len(w.warnings) > 0 {
		t.Errorf("the copy is %s, with the warnings %q", name, w.warnings)
	}
}

func TestTheFirstReleasesCopyIsRead(t *testing.T) {
	tar := needs.Program(t, "tar")
	w := newWorld(t)
	w.run(Nothing, "published copied")
	ours := w.assets()[0]
	w.check(exec.Command(tar, "-tzf", ours, "indexer.db").Run())
	w.check(os.Remove(ours))
	theirs := filepath.Join(filepath.Dir(ours), "2026-08-31.tar.gz")
	w.check(exec.Command(tar, "-czf", theirs, "-C", filepath.Dir(w.job.Path), ".").Run())
	w.loseCache()
	w.run(Copy, "unchanged copied")
	w.equal("the copies", w.days(), "[2026-08-31.tar.gz 2026-09-01]")
}

func TestTwoWeeksOfCopiesStay(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	for range daysKept {
		w.nextDay()
		_, err := w.job.Keep(t.Context(), Result{Outcome: index.Published, Compared: true})
		w.check(err)
	}
	days := w.days()
	w.equal("the copies", []any{len(days), days[0]}, []any{daysKept, "2026-09-02"})
}

func TestTheAuditNeverStartsFromProduction(t *testing.T) {
	w := newWorld(t)
	w.seed = true
	w.run(Nothing, "published copied")
	w.loseCache()
	w.job.Audit = true
	w.starts(NoRefold, Nothing)
	w.fold(etherfold.Node{StallAt: 1001000})
	w.finish("older-cut copied")
	w.loseCache()
	w.starts(NoRefold, Copy)
}

func TestAStalledFoldOfANewSourceFailsTheRun(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")

	// The bundle is the same, so publish takes the old source's generation, and has no complaint.
	w.source = etherfold.Source(2)
	w.starts(NoRefold, Cache)
	w.fold(etherfold.Node{StallAt: 1001000})
	w.finish("unchanged " + FoldStalled)

	// A successor that the project has given up is no fault.
	w.source = etherfold.Source(1)
	w.run(Cache, "unchanged unchanged")
	w.source = etherfold.Source(2)
	w.run(Cache, "published copied")
}

func TestASourceThatChangesWithinItsStreamKeepsOnlyTheLogs(t *testing.T) {
	w := newWorld(t)
	w.run(Nothing, "published copied")
	const abi, function = `"abi":[`, `{"type":"function","name":"pay","inputs":[]},`
	changed := bytes.Replace(w.source, []byte(abi), []byte(abi+function), 1)
	if bytes.Equal(changed, w.source) {
		t.Fatalf("the source has no ABI to add to:\n%s", w.source)
	}
	w.source = changed
	w.starts(NoRefold, Cache)
	w.equal("before the fold", w.publish(false).Reason, "no-canonical-generation")
	w.fold(etherfold.Node{})
	w.finish("skipped unchanged")
}

func TestABlankRepositoryIsAUsageError(t *testing.T) {
	if err := new(Job).OpenReleases(t.Context()); format.Reason(err) != format.Usage {
		t.Errorf("got %v", err)
	}
}
