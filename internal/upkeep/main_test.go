package upkeep_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// fork returns a copy of a world for another test, which costs less than to publish it all again.
func fork(t *testing.T, from *world.World) *world.World {
	w := &world.World{TB: t, Repo: filepath.Join(t.TempDir(), "site.git"), Now: from.Now}
	w.OK(os.CopyFS(w.Repo, os.DirFS(from.Repo)))
	w.Branch = w.Open(gitlayout.Options{})
	return w
}
