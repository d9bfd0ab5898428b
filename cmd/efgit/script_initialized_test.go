package main

import (
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/testrepos"
)

func init() { scriptCommands["initialized"] = scriptInitialized }

// "initialized [FLAG ...]" makes a "project" of the sample game, builds its version 1, runs `efgit init` with those
// further flags, and enters the clone. $ORIGIN is the path of its repository, and $URL serves that.
func scriptInitialized(ts *testscript.TestScript, _ bool, args []string) {
	scriptProject(ts, false, nil)
	ts.Setenv("ORIGIN", ts.MkAbs("forge/acme/game"))
	scriptServing(ts, false, []string{"--repo", ts.Getenv("ORIGIN")})
	built, err := testrepos.Sample{Path: ts.MkAbs("built.db")}.FoldTo(1)
	ts.Check(err)
	ts.Check(ts.Chdir("game"))
	ts.Check(os.Mkdir(ts.MkAbs("dist"), 0o777))
	ts.Check(os.Rename(built.Bundle, ts.MkAbs("dist/processor.js")))
	ts.Check(os.Rename(built.Source, ts.MkAbs("source.json")))
	usual := []string{
		"init", "--action", "acme/efgit@v1", "--site-url", ts.Getenv("URL"),
		"--source", "source.json", "--finality", "12",
	}
	ts.Check(ts.Exec("efgit", slices.Concat(usual, args)...))
}
