package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	// Each program loads the script, then does what its shell does on a tab at the end of $LINE.
	programs := map[string]string{
		"bash": `eval "$(efgit completion bash)"
			eval "spec=($(complete -p efgit))"
			COMP_LINE=$LINE COMP_POINT=${#LINE} ${spec[4]} efgit "${LINE##* }" efgit`,
		"zsh": `: >~/.zcompdump # or compinit reads a thousand completions of other programs
			autoload -U compinit && compinit -C
			eval "$(efgit completion zsh)"
			compadd() { print -l -- ${(P)2} }
			words=("${(@s: :)LINE}"); CURRENT=$#words
			$_comps[efgit]`,
		"fish": `eval (efgit completion fish); complete --do-complete $LINE`,
	}
	completions := map[string]string{
		"efgit compl":           "completion",
		"efgit completion ":     "zsh",
		"efgit completion --js": "--json",
	}
	for shell, program := range programs {
		t.Run(shell, func(t *testing.T) {
			path, home := needs.Program(t, shell), t.TempDir()
			for line, want := range completions {
				cmd := exec.Command(path, "-c", program)
				cmd.Env = append(cmd.Environ(), "LINE="+line, "HOME="+home)
				out, err := cmd.Output()
				got := strings.Fields(string(out))
				if err != nil || !slices.Contains(got, want) || slices.Contains(got, "complete") {
					t.Errorf("%q completes to %q (%v), want %s", line, got, err, want)
				}
			}
		})
	}
}
