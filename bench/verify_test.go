//go:build unix

package bench

import (
	"os/exec"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos/mkdb"
)

func BenchmarkVerify(b *testing.B) {
	dir, sum := b.TempDir(), needs.Program(b, "sha256sum")
	measure(b, efgit(b, "publish", "--db", mkdb.Synthetic(b, 500_000, 0), "--out", dir))
	_, ratio := race(b,
		func() *exec.Cmd { return efgit(b, "verify", "--dir", dir) },
		func() *exec.Cmd { return exec.Command("sh", "-c", `gzip -dc "$0"/state-* | "$1"`, dir, sum) })
	atMost(b, "the time over that of gzip and sha256sum", ratio, 4)
}
