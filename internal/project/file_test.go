package project

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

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
