package snapshot

import (
	"strings"
	"testing"
)

const ownerEntity = `{"name":"owner","id":["realm","account"],"fields":{"nick":"text"}}`

func petOf(id, as string) string {
	return `{"name":"pet","id":` + id + `,"parent":{"entity":"owner","as":"` + as + `"}},` + ownerEntity
}

func petWith(fieldType string) string {
	return `{"name":"pet","id":"id","fields":{"a":` + fieldType + `}}`
}

func TestEveryRuleOfDeclarations(t *testing.T) {
	const childID = `["realm","account","n"]`
	for entities, says := range map[string]string{
		``:                          "",
		`{"name":"order","id":"a"}`: "",
		petOf(childID, "pets"):      "",
		petWith(`{"enum":["_a","True"],"storage":"text"}`): "",

		`7`:                             "no name",
		`{"name":"_pet","id":"a"}`:      "not a letter",
		`{"name":"a\"b","id":"a"}`:      "not a letter",
		`{"name":"pet\n","id":"a"}`:     "not a letter",
		`{"name":"SQLite_x","id":"a"}`:  "reserved",
		`{"name":"pet"}`:                "id is not a list",
		`{"name":"pet","id":["a",1]}`:   "id is not a list",
		`{"name":"pet","id":[]}`:        "id has no column",
		`{"name":"pet","id":"_lower"}`:  "not a letter",
		`{"name":"pet","id":["a","A"]}`: "clashes",

		`{"name":"pet","id":"a"},{"name":"Pet","id":"a"}`: "clashes",
		`{"name":"pet","id":"a","fields":{"A":"text"}}`:   "clashes",
		`{"name":"pet","id":"a","fields":[]}`:             "fields is not an object",

		petWith(`"TEXT"`):                                  "has the type",
		petWith(`null`):                                    "has the type",
		petWith(`{"storage":"text"}`):                      "has the type",
		petWith(`{"storage":"text","type":"u256"}`):        "has the type",
		petWith(`{"storage":"blob","type":"u128"}`):        "has the type",
		petWith(`{"storage":"blob","type":"u256","x":1}`):  "has the type",
		petWith(`{"storage":"blob","enum":["a"]}`):         "has the type",
		petWith(`{"storage":"text","enum":[]}`):            "enum is empty",
		petWith(`{"storage":"text","enum":["a","a"]}`):     "repeats",
		petWith(`{"storage":"text","enum":["__a"]}`):       "cannot be",
		petWith(`{"storage":"text","enum":["null"]}`):      "cannot be",
		petWith(`{"storage":"text","enum":["two words"]}`): "cannot be",

		`{"name":"pet","id":"a","parent":"owner"}`:                       "parent is not",
		`{"name":"pet","id":"a","parent":{"entity":"owner","as":"all"}}`: "not declared",
		petOf(`["realm","account"]`, "pets"):                             "at least one more",
		petOf(`["account","realm","n"]`, "pets"):                         "at least one more",
		petOf(childID, "NICK"):                                           "clashes",
		petOf(childID, "listasof"):                                       "clashes",
		petOf(childID, "my pets"):                                        "not a letter",

		petOf(childID, "pets") + `,{"name":"toy","id":` + childID + `,"parent":{"entity":"owner","as":"Pets"}}`: "clashes",
	} {
		_, err := ParseEntities([]byte("[" + entities + "]"))
		if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", entities, err, says)
		}
	}
}

func TestHistoryAsText(t *testing.T) {
	for text, want := range map[string]string{
		"none": "none", "0": "none", "all": "all", "12": "12",
		"-5": "", "+5": "", "1.5": "", "10 blocks": "", "": "", "9007199254740992": "",
	} {
		var h History
		if err := h.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && h.String() != want {
			t.Errorf("%q: got %s, %v; want %q", text, h, err, want)
		}
	}
}

func FuzzEntities(f *testing.F) {
	f.Add("[" + petOf(`["realm","account","n"]`, "pets") + "]")
	f.Add("[" + petWith(`{"storage":"text","enum":["a"]}`) + "]")
	f.Fuzz(func(t *testing.T, text string) {
		entities, err := ParseEntities([]byte(text))
		if err != nil {
			return
		}
		for _, entity := range entities {
			if names := entity.Name + strings.Join(entity.Columns(), ""); strings.ContainsAny(names, "\"'\x00 ;") {
				t.Errorf("%q is valid and not safe in SQL", names)
			}
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(`{"context":{"config":"h1"},"lastFromBlock":1,"latestBlock":9,"lastToBlock":9,` +
		`"unconfirmedBlocks":[{"number":8,"x":"\ud800"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		cursor, err := ParseCursor(text)
		if err != nil {
			return
		}
		if again, err := ParseCursor(cursor.String()); err != nil || again.String() != cursor.String() {
			t.Errorf("%s reads back as %s, %v", cursor, again, err)
		}
	})
}
