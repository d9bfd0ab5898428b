package gitlayout_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/internal/testkit/world"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/testrepos/githost"
)

func TestPromise6ARunFetchesNoBodyAndNoHistoryAndLeavesNothing(t *testing.T) {
	w, temporary := world.New(t), t.TempDir()
	server := &githost.Server{Root: filepath.Dir(w.Repo)}
	running := server.Start()
	defer running.Close()
	cost := func(cut int64) (requests, bytes int64) {
		requests, bytes = server.Requests.Load(), server.Down.Load()
		b := world.Must(gitlayout.Open(w.Context(), gitlayout.Options{Repo: running.URL + "/site.git"}))
		world.Must(b.Publish(w.Context(), world.Offer(1, cut), gitlayout.PublishOptions{}))
		w.OK(b.Close())
		return server.Requests.Load() - requests, server.Down.Load() - bytes
	}
	t.Setenv("TMPDIR", temporary)
	for cut := range int64(5) {
		w.Publish(1, 100+cut)
	}
	early, earlyBytes := cost(200)
	for cut := range int64(40) {
		w.Publish(1, 300+cut)
	}
	// The one listing that grows is that of the 256 shards, at 29 bytes each. The new body's shard may exist by now.
	late, lateBytes := cost(1000)
	if late > early+1 || lateBytes > earlyBytes+256*29 {
		t.Errorf("%d requests for %d bytes grew to %d for %d", early, earlyBytes, late, lateBytes)
	}
	w.Equal("temporary files", world.Must(os.ReadDir(temporary)), "[]")
}
