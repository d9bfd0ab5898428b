package shell_test

import (
	"os/exec"
	"testing"

	"github.com/efgit/efgit/internal/shell"
	"github.com/efgit/efgit/internal/testkit/needs"
)

func TestAShellReadsAWordBackAsItWas(t *testing.T) {
	sh := needs.Program(t, "sh")
	for _, text := range []string{"", "site.git", "a b", "it's", "$(date)", "`date`", "a\nb", "*", "~", "a;b"} {
		got, err := exec.Command(sh, "-c", "printf '[%s]' "+shell.Word(text)).Output()
		if err != nil || string(got) != "["+text+"]" {
			t.Errorf("%q came back as %q: %v", text, got, err)
		}
	}
}
