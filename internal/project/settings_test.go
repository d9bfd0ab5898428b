package project

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// command reads "publish: db repo out=site" as a command with those flags, of which out is given.
func command(text string) Command {
	name, flags, _ := strings.Cut(text, ":")
	c := Command{Name: name, Flags: map[string]Flag{}}
	for word := range strings.FieldsSeq(flags) {
		var flag Flag
		word, value, isGiven := strings.Cut(word, "=")
		if isGiven {
			flag.Given = []string{value}
		}
		c.Flags[word] = flag
	}
	return c
}

func TestWhichKeysACommandTakes(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("built", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	file := File{Path: FileName, Values: map[string][]string{
		"repo": {"origin", "mirror.git"}, "url": {"https://a.example"}, "site-url": {"https://a.example"},
		"prefix": {"state"}, "db": {"game.db"}, "processor": {"built"}, "source": {"built"}, "indexer": {"game"},
		"finality": {"12"}, "seed": {"true"}, "audit": {"true"}, "pin": {"abc"},
	}}
	for line, want := range map[string]string{
		"show: repo url prefix":                      "prefix repo",
		"show: prefix url=x":                         "",
		"boot: url seed pin processor":               "processor url",
		"boot: seed=true pin":                        "pin",
		"rebuild: repo url db indexer source":        "indexer repo",
		"rebuild: repo url db indexer stream-only=1": "db",
		"identity: db source processor":              "processor source",
		"identity: db=x processor":                   "",
		"preview publish: db source processor":       "db processor",
		"preview publish: from=x source processor":   "",
		"publish: finality stream-config={}":         "",
		"wait: repo=origin wait-served":              "wait-served",
		"wait: repo=other wait-served":               "",
		"database keep: audit db":                    "db",
		"init: audit repo mirror":                    "audit mirror repo",
		"init: repo=other mirror":                    "",
	} {
		taken := file.For(t.Context(), command(line)).Values
		if got := strings.Join(slices.Sorted(maps.Keys(taken)), " "); got != want {
			t.Errorf("%s takes %q, want %q", line, got, want)
		}
	}
}

func TestPathsStartAtTheFile(t *testing.T) {
	file := File{Path: filepath.Join("..", FileName)}
	for value, want := range map[string]string{
		"./data/game.db":        filepath.Join("..", "data", "game.db"),
		"file:game.db":          "file:../game.db",
		"file:///data/game.db":  "file:///data/game.db",
		"/data/game.db":         "/data/game.db",
		"libsql://db.example":   "libsql://db.example",
		"git@example.com:a/b":   "git@example.com:a/b",
		"sha256:0123456789abcd": "sha256:0123456789abcd",
	} {
		if got := file.Locate(t.Context(), "db", []string{value})[0]; got != want {
			t.Errorf("%s becomes %s, want %s", value, got, want)
		}
	}
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	const text = "repo = [\r\n'a',\r\n]\r\n\r\nfinality = 12"
	want := map[string][]string{"repo": {"a"}, "finality": {"12"}}
	for name, saved := range map[string]string{
		"CRLF":   text,
		"a BOM":  "\ufeff" + text,
		"UTF-16": "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
	} {
		path := filepath.Join(t.TempDir(), FileName)
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if file, err := Read(path); err != nil || !reflect.DeepEqual(file.Values, want) {
			t.Errorf("%s: got %v, %v", name, file.Values, err)
		}
	}
}
