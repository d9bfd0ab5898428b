package verify_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/testkit/needs"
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
	const declaration = `{"declare":"pet","id":["name"],"fields":[["size","real"],["age","integer"],["mood","text"]]}`
	b := pets(7, declaration, `{"entity":"pet"}
["new",1,1,null]
["newer",1,1,null]
["older",1,2,"b"]
["s\u0061me",1,1,"b"]`)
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
	d := must(verify.Diff(t.Context(), b, a, 1, format.Limits{}))(t)
	if !d.SameBlock || d.BlockA != earlier.Cut || !d.Same() || d.Entities[0].RowsA == 0 {
		t.Errorf("got %+v", d)
	}
}

func TestDiffShowsAChangedEnumAndTheEndOfALongText(t *testing.T) {
	const declaration = `{"declare":"pet","id":["name"],"fields":[["kind",{"storage":"text","enum":[%s]}],["story","text"]]}`
	row := `{"entity":"pet"}` + "\n" + `["rex","dog","` + strings.Repeat("On and on. ", 100) + `%s"]`
	a := pets(5, fmt.Sprintf(declaration, `"dog"`), fmt.Sprintf(row, "He slept."))
	b := pets(5, fmt.Sprintf(declaration, `"dog","cat"`), fmt.Sprintf(row, "He ate."))
	d := must(verify.Diff(t.Context(), a, b, 1, format.Limits{}))(t)
	changes := []string{"field pet.kind changes from enum(dog) to enum(dog, cat)"}
	if !slices.Equal(d.Declarations, changes) {
		t.Errorf("got %q", d.Declarations)
	}
	const want = `changed rex: story …On and on. On and on. He slept." → …On and on. On and on. He ate."`
	if got := d.Entities[0].Examples[0].String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDiffFailsIfASnapshotChangesWhileItIsRead(t *testing.T) {
	wide := pets(5, `{"declare":"pet","id":["name"],"fields":[["age","integer"]]}`, "")
	narrow := pets(5, `{"declare":"pet","id":["name"],"fields":[]}`, `{"entity":"pet"}`+"\n"+`["rex"]`)
	next := wide
	changing := verify.Body{Open: func(ctx context.Context) (io.ReadCloser, error) {
		defer func() { next = narrow }()
		return next.Open(ctx)
	}}
	_, err := verify.Diff(t.Context(), wide, changing, 1, format.Limits{})
	if err == nil || !strings.Contains(err.Error(), "changed while it was read") {
		t.Errorf("got %v", err)
	}
}

// herd returns a snapshot of many blocks, and the age of each pet in the order of their last changes.
func herd(random *rand.Rand, pets, changesInABlock int) (body verify.Body, names []string, ages map[string]int) {
	const blocks = 4
	var text strings.Builder
	block := func(n int) string { return fmt.Sprintf(`{"number":%d,"hash":"0x%[1]d","timestamp":1}`, n) }
	fmt.Fprintf(&text, `{"format":2,"processor":"p","takenAt":%s,"floor":1,"cursor":{"key":"lastSync",`+
		`"value":"{\"context\":{},\"lastFromBlock\":0,\"latestBlock\":99,\"lastToBlock\":9}"}}`+"\n", block(blocks))
	text.WriteString(`{"declare":"pet","id":["name"],"fields":[["age","integer"]]}` + "\n")
	ages, written := map[string]int{}, map[string]int{}
	for n := 1; n <= blocks; n++ {
		fmt.Fprintf(&text, "{\"block\":%s}\n{\"entity\":\"pet\"}\n", block(n))
		for _, pet := range random.Perm(pets)[:changesInABlock] {
			name := fmt.Sprint("pet number ", pet)
			if _, lives := ages[name]; lives && random.IntN(3) == 0 {
				delete(ages, name)
				fmt.Fprintf(&text, "{\"delete\":[%q]}\n", name)
				continue
			}
			ages[name], written[name] = random.IntN(2), text.Len()
			fmt.Fprintf(&text, "[%q,%d]\n", name, ages[name])
		}
	}
	names = slices.SortedFunc(maps.Keys(ages), func(a, b string) int { return written[a] - written[b] })
	return bodyOf(text.String()), names, ages
}

// The long size is past what is sorted in memory.
func TestRowsAndDifferencesAreThoseOfAMap(t *testing.T) {
	for _, pets := range []int{0, 10, needs.Size(3_000, 60_000)} {
		random := rand.New(rand.NewPCG(1, uint64(pets)))
		a, namesA, agesA := herd(random, pets, pets/3)
		b, namesB, agesB := herd(random, pets, pets/3)

		state := must(verify.Open(t.Context(), b, verify.AtCut, format.Limits{}))(t)
		var names []string
		for row := range state.Rows("pet") {
			names = append(names, row[0].Text())
			if want := fmt.Sprint(agesB[row[0].Text()]); row[1].Text() != want {
				t.Fatalf("got %s, want the age %s", row, want)
			}
		}
		check(t, state.Err())
		state.Close()
		if !slices.Equal(names, namesB) {
			t.Errorf("of %d pets, the rows are other ones or in another order", pets)
		}

		want := map[string][]string{}
		for _, name := range namesB {
			if age, had := agesA[name]; !had {
				want["added"] = append(want["added"], name)
			} else if age != agesB[name] {
				want["changed"] = append(want["changed"], name)
			}
		}
		want["removed"] = slices.DeleteFunc(namesA, func(name string) bool { _, kept := agesB[name]; return kept })
		got := must(verify.Diff(t.Context(), a, b, 2, format.Limits{}))(t).Entities[0]
		for change, count := range map[string]int{"added": got.Added, "removed": got.Removed, "changed": got.Changed} {
			var examples []string
			for _, row := range got.Examples {
				if row.Change == change {
					examples = append(examples, row.ID[0])
				}
			}
			if count != len(want[change]) || !slices.Equal(examples, want[change][:min(count, 2)]) {
				t.Errorf("of %d pets: got %d %s, first %q; want %d", pets, count, change, examples, len(want[change]))
			}
		}
	}
}
