package main

import (
	"slices"

	"github.com/alecthomas/kong"

	"github.com/efgit/efgit/internal/project"
)

func describeCommand(node *kong.Node, given func(*kong.Flag) []string) project.Command {
	flags := slices.Concat(node.AllFlags(false)...)
	command := project.Command{Name: node.Path(), Flags: map[string]project.Flag{}}
	for _, flag := range flags {
		described := project.Flag{
			List:  flag.IsSlice(),
			Local: hasNoVariable(flag),
			Path:  takesPath(flag),
			Given: given(flag),
		}
		for _, other := range flags {
			if excludes(other, flag) {
				described.Excludes = append(described.Excludes, other.Name)
			}
		}
		command.Flags[flag.Name] = described
	}
	return command
}

func excludes(a, b *kong.Flag) bool {
	return a != b && slices.ContainsFunc(a.Xor, func(group string) bool { return slices.Contains(b.Xor, group) })
}
