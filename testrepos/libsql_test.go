package testrepos_test

import (
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

// readEverything prints each table, a row of awkward values and the fate of a bad statement.
const readEverything = `
const db = require('@libsql/client').createClient({url: process.argv[1], intMode: 'bigint'});
const show = (_, v) => (v instanceof ArrayBuffer ? ['blob', ...new Uint8Array(v)] : typeof v === 'bigint' ? v + 'n' : v);
const print = ({columns, rows}) => console.log(JSON.stringify([columns, rows], show));
(async () => {
	for (const {name} of (await db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")).rows) {
		print(await db.execute('SELECT * FROM "' + name + '"'));
	}
	const sql = "SELECT NULL a, '' b, x'' c, x'00ff' d, 1.5 e, 2.0 f, -9223372036854775807 g, ? h, ? i";
	print(await db.execute({sql, args: ['é😀"', 7n]}));
	await db.execute('SELECT * FROM absent').catch((e) => console.log(/no such table: absent/.exec(e.message)[0]));
	db.close();
})();`

func TestTheRealClientReadsTheServerAsItReadsTheFile(t *testing.T) {
	node, modules := needs.Program(t, "node"), needs.Path(t, "bench/node_modules")
	path := filepath.Join(t.TempDir(), "game.db")
	if _, err := (testrepos.Sample{Path: path, Stream: true}).FoldTo(2); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(testrepos.LibSQL{Path: path, Token: "s3cret"})
	defer server.Close()
	read := func(url string) (string, error) {
		cmd := exec.Command(node, "--eval", readEverything, "--input-type=commonjs", url)
		cmd.Dir = modules
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	want, err := read("file:" + filepath.ToSlash(path))
	if err != nil || !strings.Contains(want, "pumpkin") || !strings.HasSuffix(want, "no such table: absent\n") {
		t.Fatalf("from the file: %v\n%s", err, want)
	}
	for _, scheme := range []string{"http", "ws"} {
		url := scheme + "://" + server.Listener.Addr().String()
		if got, err := read(url + "?authToken=s3cret"); err != nil || got != want {
			t.Errorf("over %s: %v\n%.2000s\nwant\n%.2000s", scheme, err, got, want)
		}
		if got, err := read(url + "?authToken=wrong"); err == nil || strings.Contains(got, "pumpkin") {
			t.Errorf("over %s a wrong token was admitted", scheme)
		}
	}
}
