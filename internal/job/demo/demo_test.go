package demo_test

import (
	"os"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/demo"
)

func TestAStepThatEndsOtherwiseStopsTheStory(t *testing.T) {
	t.Chdir(t.TempDir())
	var ran []string
	story := demo.Story{
		Print: func(string) {},
		Run: func(args []string) ([]string, demo.Ending) {
			ran = append(ran, strings.Join(args, " "))
			return []string{"all is well"}, demo.Done
		},
	}
	_, err := story.Tell()
	if err == nil || !strings.Contains(err.Error(), `ended as "done", not "refused": all is well`) {
		t.Errorf("got %v", err)
	}
	if last := ran[len(ran)-1]; last != "publish --db game.db --repo site.git" {
		t.Errorf("it went on to %q", last)
	}
}

func TestAFolderThatHoldsAnythingIsNeverTaken(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, want := range []string{"efgit-demo", "efgit-demo-2"} {
		if got, err := demo.MakeFolder(""); got != want || err != nil {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	}
	if err := os.WriteFile("efgit-demo/notes", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := demo.MakeFolder("efgit-demo"); format.Reason(err) != "not-empty" {
		t.Errorf("got %v", err)
	}
}
