package produce

import (
	"context"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

func TestTablesHoldEachValueInItsOwnType(t *testing.T) {
	vector := must(os.ReadFile("../testdata/vectors/snapshot/basic/history-none.ndjson"))(t)
	head, _, _ := strings.Cut(string(vector), "\n")
	_, block, _ := strings.Cut(head, `"takenAt":`)
	document := head + `
{"declare":"order","id":["from","to"],"fields":[["n","integer"],["x","real"],["note","text"],` +
		`["raw","blob"],["gold",{"storage":"blob","type":"u256"}]]}
{"block":` + block[:strings.Index(block, "}")+1] + `}
{"entity":"order"}
["a","1",9007199254740991,0.5,"'); DROP TABLE x; --\u00e9","0x00ff","0x` + strings.Repeat("f", 64) + `"]
["a","2",null,2,"","0x",null]
["b","3",null,null,null,null,"0x` + strings.Repeat("0", 63) + `a"]
["b","4",null,null,null,null,"0x` + strings.Repeat("0", 63) + `9"]
`
	body := verify.Body{
		Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(document)), nil },
	}
	state := must(verify.Load(t.Context(), body, verify.AtCut, format.Limits{}))(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "rows #1 100%.db")
	check(t, WriteTables(t.Context(), path, state))
	if err := WriteTables(t.Context(), path, state); format.Reason(err) != FileExists {
		t.Errorf("a second write gave %v", err)
	}

	check(t, os.Rename(path, filepath.Join(dir, "rows.db")))
	db := must(sql.Open("sqlite", filepath.Join(dir, "rows.db")))(t)
	defer db.Close()
	var got string
	const query = `
		SELECT group_concat(concat_ws(' ', quote("to"), quote(n), quote(x), quote(note), quote(raw), quote(gold)), char(10))
		FROM "order" WHERE "from" = 'a'`
	check(t, db.QueryRow(query).Scan(&got))
	const want = `'1' 9007199254740991 0.5 '''); DROP TABLE x; --é' X'00FF' ` +
		`'115792089237316195423570985008687907853269984665640564039457584007913129639935'
'2' NULL 2.0 '' X'' NULL`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	check(t, db.QueryRow(`SELECT group_concat("to" ORDER BY _gold) FROM _order`).Scan(&got))
	if got != "2,4,3,1" {
		t.Errorf("sorted by the u256, the rows are %s", got)
	}
}
