package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// version is set by the linker in a release. Other builds have the one that Go records.
var version string

type versionFlag bool

// BeforeReset runs before kong asks for a command.
func (versionFlag) BeforeReset(c *console) error {
	recorded := ""
	if build, ok := debug.ReadBuildInfo(); ok {
		recorded = build.Main.Version
	}
	name := cmp.Or(version, recorded, "(devel)")
	c.printf("efgit %s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return cmp.Or(c.emit(map[string]string{"version": name}), errAnswered)
}
