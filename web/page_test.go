package web_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/web"
)

const timelineFile = "efgit-page/timeline.json"

type timeline struct {
	Chunks int
	Events []event
}

type event struct {
	Time               time.Time
	Action, Generation string
	Cut                int64
	Body               string
}

// folder is a directory as web.Has takes it.
type folder struct {
	index.Site
	path string
}

func (f folder) Open(_ context.Context, path string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(f.path, path))
}

func (s *site) hasPage() bool { return must(web.Has(context.Background(), folder{path: s.dir})) }

func paths(files []index.File) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

// hadHourly gives the site the timeline that the released efgit wrote of n hourly publications of a generation.
// They end before the sample game begins.
func (s *site) hadHourly(n int) {
	var events []map[string]any
	chunks := 0
	write := func(path string) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, path)), 0o755))
		s.write(path, must(json.Marshal(map[string]any{"chunks": chunks, "events": events})))
	}
	for cut := 1; cut <= n; cut++ {
		if len(events) == 100 {
			write(fmt.Sprintf("efgit-page/timeline/%d/%d.json", chunks/100, chunks))
			chunks, events = chunks+1, nil
		}
		at := time.Date(2026, time.September, 1, cut-n, 0, 0, 0, time.UTC)
		events = append(events, map[string]any{"time": at, "generation": strings.Repeat("a", 32), "cut": cut})
	}
	write(timelineFile)
}

func TestALaterPublishWritesOnlyTheTimeline(t *testing.T) {
	s := newSite(t)
	if s.hasPage() {
		t.Error("an empty site has the page")
	}
	first, result := s.play(1)
	firstBody := result.Snapshots[0].Entry.Body
	if written := paths(result.Page); !s.hasPage() || written[len(written)-1] != "index.html" {
		t.Errorf("the first publish wrote %v", written)
	}
	if _, again := s.play(1); again.Outcome != index.Unchanged {
		t.Errorf("a re-run is %s, and writes %v", again.Outcome, paths(again.Page))
	}
	second, result := s.play(2)
	if written := paths(result.Page); !slices.Equal(written, []string{timelineFile}) {
		t.Errorf("the second publish wrote %v", written)
	}
	want := []event{
		{first.Time, "publish", first.Generation, first.Cut, firstBody},
		{second.Time, "publish", second.Generation, second.Cut, result.Snapshots[0].Entry.Body},
	}
	if got := decode[timeline](s.read(timelineFile)).Events; !slices.Equal(got, want) {
		t.Errorf("the timeline is %v, want %v", got, want)
	}
}

func TestTheTimelineCostsTheSameAfterYears(t *testing.T) {
	const past = 2*365*24 - 21
	s := newSite(t)
	s.hadHourly(past)
	s.play(1)
	for hours := 2; hours <= 3; hours++ {
		_, result := s.play(hours)
		var size int64
		for _, file := range result.Page {
			size += file.Size
		}
		if size > 10_000 {
			t.Errorf("hour %d wrote %d bytes: %v", hours, size, paths(result.Page))
		}
	}

	head := decode[timeline](s.read(timelineFile))
	var events []event
	for n := range head.Chunks {
		chunk := s.read(fmt.Sprintf("efgit-page/timeline/%d/%d.json", n/100, n))
		events = append(events, decode[timeline](chunk).Events...)
	}
	events = append(events, head.Events...)
	ascending := slices.IsSortedFunc(events, func(a, b event) int { return int(a.Cut - b.Cut) })
	if len(events) != past+3 || !ascending || len(head.Events) != 2 {
		t.Errorf("%d events, %d of them in the head; ascending: %t", len(events), len(head.Events), ascending)
	}
}

func TestAFileThatIsNotOursIsNeverOverwritten(t *testing.T) {
	retitle := func(b []byte) []byte { return bytes.Replace(b, []byte("Publication"), []byte("Mine"), 1) }
	for name, c := range map[string]struct {
		path, reason string
		change       func(ours []byte) []byte
	}{
		"another page":    {"index.html", web.ForeignPage, func([]byte) []byte { return []byte("<h1>My app</h1>") }},
		"an empty page":   {"index.html", web.ForeignPage, func([]byte) []byte { return nil }},
		"an edited page":  {"index.html", web.ForeignPage, retitle},
		"a longer page":   {"index.html", web.ForeignPage, func(b []byte) []byte { return append(b, "<p>Mine"...) }},
		"half a timeline": {timelineFile, "unreadable-timeline", func(b []byte) []byte { return b[:20] }},
		"other JSON":      {timelineFile, "unreadable-timeline", func([]byte) []byte { return []byte(`{"mine":1}`) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.play(1)
			theirs, before := c.change(s.read(c.path)), s.read(index.FileName)
			s.write(c.path, theirs)
			must(s.game.Advance(1))
			if _, err := s.publish(); format.Reason(err) != c.reason {
				t.Errorf("got %v, want %s", err, c.reason)
			}
			if !bytes.Equal(s.read(c.path), theirs) || !bytes.Equal(s.read(index.FileName), before) {
				t.Error("the site was changed")
			}
			if s.hasPage() != (c.reason != web.ForeignPage) {
				t.Errorf("Has is %t", s.hasPage())
			}
		})
	}
}

func TestThePageOfAnotherVersionIsReplaced(t *testing.T) {
	s := newSite(t)
	s.play(1)
	const older = "<p>An older page\n<!-- efgit wrote this page, and leaves it alone once it is edited. " +
		"sha256:a71d62fbda77bc03d3f547c966d6f67491836335ff768b368ae373da839ad8b3 -->\n"
	s.write("index.html", []byte(older))
	if _, result := s.play(1); !slices.Equal(paths(result.Page), []string{"index.html"}) {
		t.Errorf("a re-run writes %v", paths(result.Page))
	}
}

func TestFilesSavedOnWindowsAreStillOurs(t *testing.T) {
	s := newSite(t)
	s.play(1)
	for _, path := range []string{"index.html", timelineFile} {
		s.write(path, append([]byte("\ufeff"), bytes.ReplaceAll(s.read(path), []byte("\n"), []byte("\r\n"))...))
	}
	if _, result := s.play(1); result.Outcome != index.Unchanged {
		t.Errorf("a re-run is %s, and writes %v", result.Outcome, paths(result.Page))
	}
}

func TestAnIdleRunIsSkippedOnlyIfThePageIsWhole(t *testing.T) {
	s := newSite(t)
	s.rules.SkipIdle = 12 * time.Hour
	_, first := s.play(3)
	if _, result := s.play(4); result.Outcome != index.Skipped {
		t.Errorf("an idle run is %s", result.Outcome)
	}
	for _, lost := range paths(first.Page)[:2] {
		check(os.Remove(filepath.Join(s.dir, lost)))
		if _, result := s.play(4); !slices.Contains(paths(result.Page), lost) {
			t.Errorf("without %s, an idle run is %s and writes %v", lost, result.Outcome, paths(result.Page))
		}
	}
}
