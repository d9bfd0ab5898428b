package main

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/dbgen"
	"github.com/efgit/efgit/testrepos"
)

// A player can put a NUL in a string, and any amount in a number.
func TestAPlayersValuesPassWholeThroughEveryCommand(t *testing.T) {
	dir := t.TempDir()
	game := dbgen.Synthetic{Path: filepath.Join(dir, "game.db"), Rows: 20, Events: 5}
	if err := game.Create(); err != nil {
		t.Fatal(err)
	}
	// efgit runs a command, which must print what is wanted, and no NUL.
	efgit := func(want, args string) {
		t.Helper()
		command := exec.Command("efgit", strings.Fields(args)...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) || strings.ContainsRune(string(out), 0) {
			t.Fatalf("%s: got %v and %q, want %s", args, err, out, want)
		}
	}
	query := func(file, statement string) (answer string) {
		t.Helper()
		db, err := sql.Open("sqlite", filepath.Join(dir, file))
		if err == nil {
			err = errors.Join(db.QueryRow(statement).Scan(&answer), db.Close())
		}
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
	table := query("game.db", `SELECT name FROM sqlite_schema WHERE name GLOB '*_token'`)
	set := func(values string) {
		query("game.db", fmt.Sprintf(`UPDATE %q SET %s WHERE id = '7' AND _upper IS NULL RETURNING id`, table, values))
	}
	efgit("", "publish --db game.db --out before")

	set(`uri = 'one' || char(0) || 'two', transfers = 1 << 60`)
	efgit("", "publish --db game.db --out site")
	efgit("", "verify --db game.db --dir site")
	efgit(`"transfers":1152921504606847000,`, "show --dir site --json")
	efgit(`"uri":"one\u0000two"`, "show --dir site --json")
	efgit(`two`, "show --dir site")
	efgit(`one\u0000two`, "diff before/publication.json site/publication.json")
	efgit("", "show --dir site --sqlite rows.db")
	const want = "6F6E650074776F 1152921504606846976"
	if got := query("rows.db", `SELECT hex(uri) || ' ' || transfers FROM token WHERE id = '7'`); got != want {
		t.Errorf("show --sqlite wrote %s, want %s", got, want)
	}

	server := httptest.NewServer(testrepos.LibSQL{Path: game.Path})
	defer server.Close()
	efgit("", "rebuild --db game.db --out from-file.db")
	efgit("", "rebuild --db "+server.URL+" --out from-server.db")
	for _, db := range []string{server.URL, "ws://" + server.Listener.Addr().String(), "from-file.db", "from-server.db"} {
		efgit(`"outcome":"unchanged"`, "publish --out site --json --db "+db)
	}
	if _, err := game.Advance(dbgen.Hour{Rows: 1}); err != nil {
		t.Fatal(err)
	}
	efgit(`"compared":true`, "publish --db game.db --out site --json")

	set(`transfers = (1 << 53) + 1`)
	efgit("9007199254740993. A tab would round that", "publish --db game.db --out odd")
	efgit("", "verify --db game.db --dir odd")
	efgit(`"transfers":"9007199254740993"`, "show --dir odd --json")
}
