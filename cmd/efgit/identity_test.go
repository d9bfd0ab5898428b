package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestIdentityPrintsTheVectorsMembers(t *testing.T) {
	var vectors struct {
		Cases []struct {
			Name, Processor      string
			Source, StreamConfig json.RawMessage
			Expected             map[string]any
		}
	}
	noError(t, json.Unmarshal([]byte(readPage(t, "testdata/vectors/identity/identity.json")), &vectors))
	if len(vectors.Cases) == 0 {
		t.Fatal("no vectors")
	}
	source := filepath.Join(t.TempDir(), "source.json")
	for _, c := range vectors.Cases {
		noError(t, os.WriteFile(source, c.Source, 0o600))
		var out strings.Builder
		args := []string{"identity", "--json", "--source", source, "-p", c.Processor}
		run(t.Context(), append(args, "--stream-config", string(c.StreamConfig)), &out, io.Discard)
		var got map[string]any
		noError(t, json.Unmarshal([]byte(out.String()), &got))
		for member, want := range c.Expected {
			if !reflect.DeepEqual(got[member], want) {
				t.Errorf("%s: %s is %v, want %v", c.Name, member, got[member], want)
			}
		}
	}
}
