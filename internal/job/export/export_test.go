package export_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/export"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/testkit/samplesite"
	"github.com/efgit/efgit/verify"
)

func TestAnExportIsWholeOrLeavesNothing(t *testing.T) {
	site := samplesite.New(t)
	old := samplesite.Fold(t, 1, 1)
	site.Publish(old, "v1")
	site.Publish(samplesite.Fold(t, 2, 2))
	p, err := published.Location{Branch: site.Options}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()

	o := export.Options{Dir: t.TempDir(), Generation: "v1", MaxSize: 1 << 20}
	result, err := export.Run(t.Context(), p.Tip, o)
	if err != nil || result.Generation != old.Generation || result.Files != 3 {
		t.Fatalf("got %+v, %v", result, err)
	}
	report, err := verify.Publication(t.Context(), verify.Dir(o.Dir, ""), verify.Options{})
	if err != nil || report.Faults != nil {
		t.Errorf("got %+v, %v", report, err)
	}
	if _, err := export.Run(t.Context(), p.Tip, o); format.Reason(err) != export.NotEmpty {
		t.Errorf("into the same folder: got %v", err)
	}

	o.Dir, o.MaxSize = filepath.Join(t.TempDir(), "new"), result.Bytes-1
	if _, err := export.Run(t.Context(), p.Tip, o); format.Reason(err) != format.TooLarge {
		t.Errorf("with a byte too few: got %v", err)
	}
	if _, err := os.Stat(o.Dir); err == nil {
		t.Error("a refused export left its folder")
	}
	o.MaxSize = result.Bytes
	if _, err := export.Run(t.Context(), p.Tip, o); err != nil {
		t.Errorf("with just enough: got %v", err)
	}
}
