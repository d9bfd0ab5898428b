package sqlconn

import (
	"encoding/json"
	"testing"
)

func FuzzResult(f *testing.F) {
	f.Add(`{"cols":[{},{}],"rows":[[{"type":"integer","value":"1"},{"type":"blob","base64":"AA"}],` +
		`[{"type":"float","value":0.5},{"type":"text","value":"a"}]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var r result
		var page Page
		if json.Unmarshal([]byte(text), &r) != nil || r.appendTo(&page) != nil || len(r.Cols) == 0 {
			return
		}
		if page.Len() != len(r.Rows) {
			t.Fatalf("%d rows became %d", len(r.Rows), page.Len())
		}
		for i, row := range r.Rows {
			for j, c := range row {
				if page.Row(i)[j].Class == Null && c.Type != "null" && c.Type != "float" {
					t.Errorf("%v became NULL", c)
				}
			}
		}
	})
}
