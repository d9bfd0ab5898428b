package check_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/job/check"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/testkit/ledgertest"
	"github.com/efgit/efgit/internal/testkit/samplesite"
	"github.com/efgit/efgit/produce"
)

// run returns the reasons of one location's faults, and after a slash those of its warnings.
func run(t *testing.T, at published.Location, o check.Options) (string, *check.Report) {
	t.Helper()
	reports, err := check.Run(t.Context(), []published.Location{at}, o)
	if err != nil || reports[0].Err != nil {
		t.Fatal(err, reports)
	}
	r := reports[0]
	var reasons []string
	for _, f := range r.Faults {
		reasons = append(reasons, f.Reason)
	}
	for _, w := range r.Warnings {
		reasons = append(reasons, "/"+w.Reason)
	}
	return strings.Join(reasons, " "), r
}

func write(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEachLabelHasAnAgeOfItsOwn(t *testing.T) {
	site := samplesite.New(t)
	site.Publish(samplesite.Fold(t, 1, 1), "v1")
	newest := site.Publish(samplesite.Fold(t, 2, 3), "main")
	for labels, want := range map[string]string{"": "", "main": "", "main v1": "stale", "v1 v2": "stale no-entry"} {
		o := check.Options{Labels: strings.Fields(labels), MaxAge: time.Hour, Now: newest.Saved()}
		if got, _ := run(t, published.Location{Branch: site.Options}, o); got != want {
			t.Errorf("the labels %q: got %q, want %q", labels, got, want)
		}
	}
}

func TestTheLedgerOfADirectory(t *testing.T) {
	game := samplesite.Fold(t, 1, 1)
	dir, entry := game.PublishToDirectory()
	withdrawing, list := ledgertest.Withdrawing(game.Generation, entry.Cut, entry.ContentHash)
	for _, step := range []struct {
		file, want string
		data       []byte
	}{
		{layout.LedgerName, ledger.Unreadable, []byte("{")},
		{layout.LedgerName, ledger.Unreadable, withdrawing},                  // its list is missing
		{layout.WithdrawnName, index.Withdrawn + " manifest-mismatch", list}, // the directory has no manifests
	} {
		write(t, dir, step.file, step.data)
		if got, _ := run(t, published.Location{Dir: dir}, check.Options{}); got != step.want {
			t.Errorf("with %s: got %q, want %q", step.data, got, step.want)
		}
	}
}

func TestAHistoryNamesTheFirstWrongPublication(t *testing.T) {
	site := samplesite.New(t)
	good := site.Publish(samplesite.Fold(t, 1, 2))
	wrong := site.Publish(samplesite.Fold(t, 1, 3, `DELETE FROM "<ns>_crop" WHERE _lower > 1003600`))
	o := check.Options{History: &audit.Options{}, Database: samplesite.Fold(t, 1, 6).Open()}
	got, r := run(t, published.Location{Branch: site.Options}, o)
	if got != "database-mismatch" || r.LastGood.Cut != good.Cut || r.FirstWrong.Cut != wrong.Cut || !r.BodiesSkipped {
		t.Errorf("got %q, and %+v", got, r)
	}

	// A database that is behind vouches for what it has reached, and for no entry.
	o.Database = samplesite.Fold(t, 1, 2).Open()
	got, r = run(t, published.Location{Branch: site.Options}, o)
	if got != "/not-compared /not-compared" || r.LastGood.Cut != good.Cut || r.Compared != nil {
		t.Errorf("got %q, and %+v", got, r)
	}
}

// No row is read from an index of the logs, so only the damage check can see this.
func TestADamagedDatabaseVouchesForNothing(t *testing.T) {
	game := samplesite.Fold(t, 1, 1)
	dir, _ := game.PublishToDirectory()
	data, err := os.ReadFile(game.Path)
	if err != nil {
		t.Fatal(err)
	}
	const pageSize = 4096
	page := game.Number(`SELECT rootpage FROM sqlite_master WHERE tbl_name = '_emissions' AND type = 'index' LIMIT 1`)
	copy(data[(page-1)*pageSize:], bytes.Repeat([]byte{0xff}, pageSize))
	write(t, "", game.Path, data)
	_, err = check.Run(t.Context(), []published.Location{{Dir: dir}}, check.Options{Database: game.Open()})
	if format.Reason(err) != produce.InconsistentDatabase {
		t.Errorf("got %v", err)
	}
}
