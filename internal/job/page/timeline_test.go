package page_test

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/history"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/testrepos/githost"
)

type timelineFile struct {
	Chunks, Pending int
	Events          []gitlayout.Record
}

func readTimelineFile(t *testing.T, tip *gitlayout.Tip, preview, path string) (file timelineFile) {
	t.Helper()
	r, err := tip.Site(preview).Open(t.Context(), "efgit-page/"+path)
	check(t, err)
	defer r.Close()
	text, err := io.ReadAll(r)
	check(t, err)
	check(t, json.Unmarshal(text, &file))
	return file
}

// timelineOf reads the files as the page does. It returns their records, newest first.
func timelineOf(t *testing.T, tip *gitlayout.Tip, preview string) (records []gitlayout.Record) {
	t.Helper()
	head := readTimelineFile(t, tip, preview, "timeline.json")
	for n := range head.Chunks {
		records = append(
			records,
			readTimelineFile(t, tip, preview, fmt.Sprintf("timeline/%d/%d.json", n/100, n)).Events...)
	}
	records = append(records, head.Events...)
	slices.Reverse(records)
	return records
}

// logOf returns what `efgit log` has of production, or of a preview since it was last removed.
// It leaves out what is withdrawn, which the page reads from the ledger, and the author's address, which is private.
func logOf(t *testing.T, tip *gitlayout.Tip, preview string) (records []gitlayout.Record) {
	t.Helper()
	log, err := history.Query{Previews: true}.Run(t.Context(), tip)
	check(t, err)
	for _, r := range log.Records {
		if r.Preview != preview {
			continue
		}
		if r.Action == gitlayout.ActionPreviewRemove {
			break
		}
		r.Flags = slices.DeleteFunc(r.Flags, func(flag string) bool { return flag == gitlayout.FlagWithdrawn })
		r.Author = strings.TrimSuffix(r.Author, " <"+authorAddress+">")
		if r.Seed != nil {
			r.Seed.Withdrawn = false
		}
		records = append(records, r)
	}
	return records
}

// wantLogOnPage returns the number of records. Only those of the newest commits, which are one push, may lack their ids.
func (w *world) wantLogOnPage(repo, preview string) int {
	t := w.t
	t.Helper()
	tip := w.tip(repo)
	got, want := timelineOf(t, tip, preview), logOf(t, tip, preview)
	if len(got) != len(want) {
		t.Fatalf(
			"after %v, the timeline of %s %s has %d records and the log %d",
			w.acts,
			repo,
			preview,
			len(got),
			len(want),
		)
	}
	for i := range want {
		if got[i].Commit == "" && want[i].Time.Equal(want[0].Time) {
			want[i].Commit = ""
		}
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf(
				"after %v, record %d of %s %s is\n%+v, and the log has\n%+v",
				w.acts,
				i,
				repo,
				preview,
				got[i],
				want[i],
			)
		}
	}
	return len(got)
}

func TestTheTimelineIsTheLog(t *testing.T) {
	for seed, c := range []struct {
		name      string
		pageFirst bool
		labels    int
	}{
		{"the page first, and a long history", true, 9},
		{"the page last, and a long history", false, 9},
		{"the page first", true, 0},
		{"the page last", false, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.labels == 0 {
				needs.LongRun(t)
			}
			t.Parallel()
			w := newWorld(t, uint64(seed))
			w.hasPage = c.pageFirst
			w.publish()
			w.playRound(c.labels)
			if needs.IsLongRun() {
				w.playRound(c.labels)
			}
			w.hasPage = true
			w.correct()
			if n := w.wantLogOnPage(site, ""); n <= len(w.acts)*c.labels {
				t.Errorf("the history has only %d records", n)
			}
			w.wantLogOnPage(mirror, "")
		})
	}
}

func TestARunReadsOnlyWhatIsNew(t *testing.T) {
	w := newWorld(t, 0)
	w.hasPage = true
	host := &githost.Server{Root: w.dir}
	server := host.Start()
	defer server.Close()
	downloadOfAPin := func() int64 {
		w.publish()
		w.publish()
		before := host.Down.Load()
		b, err := gitlayout.Open(t.Context(), gitlayout.Options{Repo: server.URL + "/" + site})
		check(t, err)
		defer b.Close()
		_, _, err = upkeep.Pin(t.Context(), b, w.published[len(w.published)-1].contentHash, "")
		check(t, err)
		w.wantLogOnPage(site, "")
		return host.Down.Load() - before
	}
	early := downloadOfAPin()
	w.label(300) // about 50 kB of commits, and whole chunks
	if late := downloadOfAPin(); late > early+10_000 {
		t.Errorf("a download of %d bytes grew to %d", early, late)
	}
}

func TestATimelineThatIsNotTheLogIsMadeAgain(t *testing.T) {
	for name, text := range map[string]string{
		"released":         `{"chunks":0,"events":[{"time":"2026-09-01T00:00:00Z","generation":"aa","cut":1}]}`,
		"damaged":          `{"chunks":0,"eve`,
		"another branch's": `{"format":2,"chunks":3,"through":"0123456789012345678901234567890123456789","events":[{}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 0)
			w.hasPage = true
			w.publish()
			w.foreign("efgit-page/timeline.json", text)
			w.hasPage = false
			w.publish()
			w.wantLogOnPage(site, "")
		})
	}
}
