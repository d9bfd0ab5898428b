package publish_test

import (
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/testrepos"
)

func TestAPromotionDuringTheReadStartsOver(t *testing.T) {
	for promotions, want := range map[int]string{1: "", 3: "database-moved"} {
		sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Version: 1}
		var folded, planned []string
		promote := func() {
			latest, err := sample.FoldTo(1)
			if err != nil {
				t.Fatal(err)
			}
			folded = append(folded, latest.Generation)
			sample.Version++
		}
		promote()
		server := httptest.NewServer(testrepos.LibSQL{Path: sample.Path})
		defer server.Close()
		err := publish.Input{DB: server.URL}.Prepare(t.Context(), func(p publish.Prepared) error {
			planned = append(planned, p.Plan.Generation)
			if len(planned) <= promotions {
				promote()
			}
			_, err := p.Offer.Snapshots[0].Make(t.Context())
			return err
		})
		if format.Reason(err) != want || (err == nil) != (want == "") ||
			!slices.Equal(planned, folded[:min(len(folded), 3)]) {
			t.Errorf("%d promotions: got %v after planning %s of %s", promotions, err, planned, folded)
		}
	}
}
