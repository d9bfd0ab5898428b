package inspect_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/inspect"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/testkit/samplesite"
	"github.com/efgit/efgit/verify"
)

func finderOf(t *testing.T, at published.Location) *inspect.Finder {
	finder := &inspect.Finder{
		Location:  at,
		ParseTime: func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) },
		Warn:      func(w format.Warning) { t.Error(w) },
	}
	t.Cleanup(finder.Close)
	return finder
}

func TestEveryKindOfName(t *testing.T) {
	site := samplesite.New(t)
	old, current, proposed := samplesite.Fold(t, 1, 2), samplesite.Fold(t, 2, 3), samplesite.Fold(t, 3, 3)
	first := site.Publish(samplesite.Fold(t, 1, 1), "main")
	second := site.Publish(old, "main", "release/v1")
	third := site.Publish(current, "main", "beef")
	hexName := old.Generation[:4]
	previewed := site.PublishPreview(proposed, hexName)
	dir, inDir := old.PublishToDirectory()

	finder := finderOf(t, published.Location{Branch: site.Options})
	for name, want := range map[string]string{
		"":                                third.ContentHash,
		"production":                      third.ContentHash,
		"main":                            third.ContentHash,
		"beef":                            third.ContentHash,
		"release/v1":                      second.ContentHash,
		"production:release/v1":           second.ContentHash,
		old.Generation[:5]:                second.ContentHash,
		hexName:                           previewed.ContentHash,
		":" + hexName:                     second.ContentHash,
		hexName + "@2030-01-01T00:00:00Z": previewed.ContentHash,
		"main@2026-09-01T01:59:59Z":       first.ContentHash,
		"production@2026-09-01T02:00:00Z": second.ContentHash,
		"release/v1@2026-09-01T01:00:00Z": first.ContentHash,
		dir:                               inDir.ContentHash,
		filepath.Join(dir, inDir.Body):    inDir.ContentHash,
		"0000":                            gitlayout.UnknownGeneration,
		hexName + ":main":                 gitlayout.UnknownGeneration,
		"main@0000":                       gitlayout.UnknownCommit,
		"main@soon":                       format.Usage,
	} {
		found, err := finder.Find(t.Context(), name)
		if got := found.Body.ContentHash + format.Reason(err); got != want {
			t.Errorf("%q: got %+v, %v; want %s", name, found, err, want)
		}
	}
}

func TestAnIDSelectsOneRowOfEachEntityThatHasIt(t *testing.T) {
	dir, _ := samplesite.Fold(t, 1, 3, `UPDATE "<ns>_player" SET account = 'wheat' WHERE account LIKE '0xc48d%'`).
		PublishToDirectory()
	selection := inspect.Selection{Block: verify.AtCut, ID: []string{"wheat"}}
	view, err := finderOf(t, published.Location{Dir: dir}).Show(t.Context(), "", selection)
	if err != nil {
		t.Fatal(err)
	}
	defer view.Close()
	var got []string
	for _, table := range view.Tables {
		for row := range table.Rows {
			got = append(got, table.Name+" "+row[0].Text())
		}
	}
	if want := []string{"player wheat", "crop wheat"}; !slices.Equal(got, want) || view.Err() != nil {
		t.Errorf("got %s, %v", got, view.Err())
	}
}
