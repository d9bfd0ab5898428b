package gitlayout

import (
	"fmt"

	"github.com/efgit/efgit/internal/shell"
)

// Command returns the start of an efgit command line that is aimed at this branch, for advice.
func (b *Branch) Command(name string) string {
	line := fmt.Sprintf("efgit %s --repo %s", name, shell.Word(b.repo.String()))
	if b.name() != defaultBranch {
		line += " --branch " + shell.Word(b.name())
	}
	if b.layout.Root != "" {
		line += " --site-root " + shell.Word(b.layout.Root)
	}
	if b.layout.Home != b.layout.Root {
		line += " --prefix " + shell.Word(b.layout.Home)
	}
	return line
}

// PruneCommand returns a command line that makes room on this branch.
func (b *Branch) PruneCommand() string { return b.Command("prune") + " --older-than 7d" }
