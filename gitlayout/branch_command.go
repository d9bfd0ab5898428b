package gitlayout

import (
	"fmt"

	"github.com/kballard/go-shellquote"
)

// Command returns the start of an efgit command line that is aimed at this branch, for advice.
func (b *Branch) Command(name string) string {
	line := fmt.Sprintf("efgit %s --repo %s", name, shellquote.Join(b.repo.String()))
	if b.name() != defaultBranch {
		line += " --branch " + shellquote.Join(b.name())
	}
	if b.layout.Root != "" {
		line += " --site-root " + shellquote.Join(b.layout.Root)
	}
	if b.layout.Home != b.layout.Root {
		line += " --prefix " + shellquote.Join(b.layout.Home)
	}
	return line
}

// PruneCommand returns a command line that makes room on this branch.
func (b *Branch) PruneCommand() string { return b.Command("prune") + " --older-than 7d" }
