package web_test

import (
	"bytes"
	"context"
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
	Events []web.Event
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

// hourly returns n publications of a generation, the newest first, that end before the sample game begins.
func hourly(n int) func(context.Context) ([]web.Event, error) {
	return func(context.Context) ([]web.Event, error) {
		events := make([]web.Event, n)
		for i := range events {
			at := time.Date(2026, time.September, 1, -i, 0, 0, 0, time.UTC)
			events[i] = web.Event{Time: at, Generation: strings.Repeat("a", 32), Cut: int64(n - i)}
		}
		return events, nil
	}
}

func TestALaterPublishWritesOnlyTheTimeline(t *testing.T) {
	s := newSite(t)
	if s.hasPage() {
		t.Error("an empty site has the page")
	}
	first, result := s.play(1)
	firstHash := format.Short(result.Snapshots[0].Entry.ContentHash)
	if written := paths(result.Page); !s.hasPage() || written[len(written)-1] != "index.html" {
		t.Errorf("the first publish wrote %v", written)
	}
	if _, again := s.play(1); again.Outcome != index.Unchanged {
		t.Errorf("a re-run is %s, and writes %v", again.Outcome, paths(again.Page))
	}
	s.page = web.Page(func(context.Context) ([]web.Event, error) { panic("the past is read again") })
	second, result := s.play(2)
	if written := paths(result.Page); !slices.Equal(written, []string{timelineFile}) {
		t.Errorf("the second publish wrote %v", written)
	}
	secondHash := format.Short(result.Snapshots[0].Entry.ContentHash)
	want := []web.Event{
		{Time: first.Time, Generation: first.Generation, Cut: first.Cut, Hash: firstHash},
		{Time: second.Time, Generation: second.Generation, Cut: second.Cut, Hash: secondHash},
	}
	if got := decode[timeline](s.read(timelineFile)).Events; !slices.Equal(got, want) {
		t.Errorf("the timeline is %v, want %v", got, want)
	}
}

func TestTheTimelineCostsTheSameAfterYears(t *testing.T) {
	const past = 2*365*24 - 21
	s := newSite(t)
	s.page = web.Page(hourly(past))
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
	var events []web.Event
	for n := range head.Chunks {
		chunk := s.read(fmt.Sprintf("efgit-page/timeline/%d/%d.json", n/100, n))
		events = append(events, decode[timeline](chunk).Events...)
	}
	events = append(events, head.Events...)
	ascending := slices.IsSortedFunc(events, func(a, b web.Event) int { return int(a.Cut - b.Cut) })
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
		"half a timeline": {timelineFile, web.UnreadableTimeline, func(b []byte) []byte { return b[:20] }},
		"other JSON":      {timelineFile, web.UnreadableTimeline, func([]byte) []byte { return []byte(`{"mine":1}`) }},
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
