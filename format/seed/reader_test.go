package seed

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/efgit/efgit/format"
)

// FuzzReader holds the streaming reader to encoding/json, which reads the document whole.
func FuzzReader(f *testing.F) {
	vector, err := os.ReadFile("../../testdata/vectors/seed/reorged.seed.json")
	if err == nil {
		_, err = ReadHead(bytes.NewReader(vector), format.Limits{})
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Add(vector)
	f.Add(bytes.Replace(vector, []byte("{"), []byte(`{"eventStream":[1,{}],`), 1))
	f.Fuzz(func(t *testing.T, document []byte) {
		head, err := ReadHead(bytes.NewReader(document), format.Limits{})
		if err == nil {
			var members map[string]json.RawMessage
			var events []json.RawMessage
			whole := bytes.TrimPrefix(document, []byte("\ufeff"))
			if json.Unmarshal(whole, &members) != nil || json.Unmarshal(members["eventStream"], &events) != nil ||
				int64(len(events)) != head.Events {
				t.Fatalf("the reader counts %d events, and encoding/json %d", head.Events, len(events))
			}
			err = head.Check(bytes.NewReader(document), format.Limits{})
		}
		if err != nil && format.Reason(err) == "" {
			t.Errorf("%v is no refusal", err)
		}
	})
}
