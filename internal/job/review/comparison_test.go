package review

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/efgit/efgit/verify"
)

func entityWith(name string, changed int) verify.EntityDiff {
	entity := verify.EntityDiff{Entity: name, Changed: changed}
	for i := range changed {
		fields := []verify.FieldDiff{{Field: "owner", A: fmt.Sprintf("%0150d", i), B: fmt.Sprintf("%0150d", i+1)}}
		row := verify.RowDiff{Change: "changed", ID: []string{fmt.Sprint(i)}, Fields: fields}
		entity.Examples = append(entity.Examples, row)
	}
	return entity
}

func TestAComparisonThatIsTooLargeFillsItsSizeAndKeepsASmallEntityWhole(t *testing.T) {
	entities := []verify.EntityDiff{entityWith("many", 6000), entityWith("few", 40)}
	file := (&Comparison{Difference: &verify.Difference{Entities: entities}}).encode()
	if len(file) > 2_000_000 || len(file) < 1_999_000 {
		t.Errorf("the file has %d bytes", len(file))
	}
	var recorded Comparison
	if err := json.Unmarshal(file, &recorded); err != nil {
		t.Fatal(err)
	}
	many, few := recorded.Difference.Entities[0], recorded.Difference.Entities[1]
	if many.Changed != 6000 || len(few.Examples) != 40 {
		t.Errorf("it counts %d changes of many, and has %d rows of few", many.Changed, len(few.Examples))
	}
}
