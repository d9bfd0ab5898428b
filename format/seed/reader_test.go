package seed

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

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

func TestASeedIsReadAsABrowserDecodesIt(t *testing.T) {
	vector, err := os.ReadFile("../../testdata/vectors/seed/reorged.seed.json")
	if err != nil {
		t.Fatal(err)
	}
	document := "\ufeff" + strings.ReplaceAll(string(vector), `"removed"`, "\"x\":\"\xff\",\"removed\"")
	head, err := ReadHead(strings.NewReader(document), format.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	replaced := 0
	err = head.Each(strings.NewReader(document), format.Limits{}, func(event json.RawMessage, _ float64) error {
		replaced += bytes.Count(event, []byte("\"x\":\"\ufffd\""))
		return nil
	})
	if want := bytes.Count(vector, []byte(`"removed"`)); err != nil || replaced != want {
		t.Errorf("%d of %d events have U+FFFD for the bad byte: %v", replaced, want, err)
	}
}

func TestAFailureOfTheSourceIsNoRefusal(t *testing.T) {
	outage := errors.New("outage")
	for _, start := range []string{"", `{"format":1`, `{"eventStream":[{}`, `{"eventStream":[]}`} {
		_, err := ReadHead(io.MultiReader(strings.NewReader(start), iotest.ErrReader(outage)), format.Limits{})
		if !errors.Is(err, outage) || format.Reason(err) != "" {
			t.Errorf("after %s: got %v", start, err)
		}
	}
}
