package verify_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/verify"
)

// pets returns a snapshot with one block, which is also its cut.
func pets(block int, declarations, rows string) verify.Body {
	return bodyOf(fmt.Sprintf(`{"format":2,"processor":"p","takenAt":%[1]s,"floor":%[2]d,"cursor":{"key":"lastSync",`+
		`"value":"{\"context\":{},\"lastFromBlock\":0,\"latestBlock\":99,\"lastToBlock\":%[2]d}"}}`+"\n%[3]s\n"+`{"block":%[1]s}`+"\n%[4]s",
		fmt.Sprintf(`{"number":%d,"hash":"0x1","timestamp":1}`, block), block, declarations, rows))
}

func TestDiffCountsRowsByTheFieldsThatBothDeclare(t *testing.T) {
	a := pets(5, `{"declare":"pet","id":["name"],"fields":[["age","integer"],["tag","text"],["size","integer"]]}
{"declare":"toy","id":["name"],"fields":[]}`, `{"entity":"pet"}
["same",1.0,"a",1]
["older",1,"a",1]
["gone",1,"a",1]`)
	b := pets(
		7,
		`{"declare":"pet","id":["name"],"fields":[["size","real"],["age","integer"],["mood","text"]]}`,
		`{"entity":"pet"}
["new",1,1,null]
["newer",1,1,null]
["older",1,2,"b"]
["s\u0061me",1,1,"b"]`,
	)
	d := must(verify.Diff(t.Context(), a, b, 1, format.Limits{}))(t)
	want := []string{
		"field pet.size changes from integer to real",
		"field pet.mood (text) is added",
		"field pet.tag is removed",
		"entity toy is removed",
	}
	if d.SameBlock || d.BlockA != 5 || d.BlockB != 7 || !slices.Equal(d.Declarations, want) {
		t.Errorf("got %+v", d)
	}
	const rows = `{pet 3 4 2 1 1 [added new: size 1, age 1, mood null changed older: age 1 → 2 removed gone: age 1, tag "a", size 1]}`
	if got := fmt.Sprint(d.Entities[0]); got != rows {
		t.Errorf("got  %s\nwant %s", got, rows)
	}
}

func TestDiffComparesAtABlockThatBothCover(t *testing.T) {
	earlier, later := publishGame(t, 1), publishGame(t, 3)
	a, b := verify.BodyOf(earlier.site(), earlier.entry().Body, ""), verify.BodyOf(later.site(), later.entry().Body, "")
	if d := must(
		verify.Diff(t.Context(), b, a, 1, format.Limits{}),
	)(
		t,
	); !d.SameBlock || d.BlockA != earlier.Cut || !d.Same() ||
		d.Entities[0].RowsA == 0 {
		t.Errorf("got %+v", d)
	}
}
