package main

import (
	"testing"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/efgit/efgit/internal/job/action"
)

func TestEveryOtherInputOfTheActionIsAFlag(t *testing.T) {
	var manifest struct{ Inputs map[string]any }
	if err := yaml.Unmarshal([]byte(readPage(t, "action.yml")), &manifest); err != nil {
		t.Fatal(err)
	}
	for _, leaf := range kong.Must(&cli{}).Model.Leaves(false) {
		for _, flag := range leaf.Flags {
			delete(manifest.Inputs, flag.Name)
		}
	}
	for name := range manifest.Inputs {
		if action.IsFlag(name) {
			t.Errorf("no command has --%s", name)
		}
	}
}
