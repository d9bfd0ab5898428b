package jsjson

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// Each right-hand side is JSON.stringify(JSON.parse(left)).
var roundTrips = map[string]string{
	`{"b":1.0, "a":[ ], "b":{ }}`:                         `{"b":{},"a":[]}`,
	`{"x":0,"12":0,"3":0,"03":0,"4294967295":0,"-1":0}`:   `{"3":0,"12":0,"x":0,"03":0,"4294967295":0,"-1":0}`,
	`[-0,1e21,1e-7,0.000001,123456789012345678901,1e999]`: `[0,1e+21,1e-7,0.000001,123456789012345680000,null]`,
	`[9007199254740993,1.5E-10,true,false,null]`:          `[9007199254740992,1.5e-10,true,false,null]`,
	`"\u003c\u2028\/\u007f\u001F\b\t\n\f\r\"\\"`:          "\"<\u2028/\x7f" + `\u001f\b\t\n\f\r\"\\"`,
	`"\ud83d\ude00 \uD800 \udc00\ud800\u0041 \ud7ff"`:     "\"😀 " + `\ud800 \udc00\ud800A ` + "\ud7ff\"",
	`["\\ud800\ud800\n\u00e9\ud83d\ude00",{"\udfff":0}]`:  `["\\ud800\ud800\né😀",{"\udfff":0}]`,
	`"\ud800\ud83d\ude00\ud800\\udc00"`:                   `"\ud800😀\ud800\\udc00"`,
	"\ufeff\r\n[\"\xff\"]\r\n":                            "[\"\ufffd\"]",
}

func TestRoundTripIsJavaScripts(t *testing.T) {
	for in, want := range roundTrips {
		v, err := Parse([]byte(in), 8)
		if err != nil {
			t.Errorf("Parse(%q): %v", in, err)
		} else if got := string(Append(nil, v)); got != want {
			t.Errorf("%s\n got %s\nwant %s", in, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	if _, err := Parse([]byte("[[[]]]"), 2); err == nil || !strings.Contains(err.Error(), "too deeply") {
		t.Errorf("three levels with a limit of two: %v", err)
	}
	if !DeeperThan([]byte("\ufeff[[["), 2) {
		t.Error("a BOM hides the depth")
	}
	if _, err := Parse([]byte("{\n\"a\":1,\n}"), 2); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") {
		t.Errorf("a trailing comma: %v", err)
	}
}

func TestUTF16KeepsLoneSurrogates(t *testing.T) {
	v, _ := Parse([]byte(`"a\ud800😀"`), 1)
	if got, want := UTF16(v.(string)), []uint16{'a', 0xd800, 0xd83d, 0xde00}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for in := range roundTrips {
		f.Add([]byte(in))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse(data, 32)
		if err != nil {
			return
		}
		again, err := Parse(Append(nil, v), 32)
		if err != nil || !bytes.Equal(Append(nil, v), Append(nil, again)) {
			t.Errorf("%q does not survive a second round: %v", data, err)
		}
	})
}

func TestPickBuildsOnlyTheMembersAskedFor(t *testing.T) {
	const text = `{"a":{"b":[1,"]}\"",{}],"c":-1e3 },"b":1,"d":null,"e":"\\","\u0062":[true] , "f":0}`
	if got := string(Append(nil, Pick([]byte(text), "b", "c", "e"))); got != `{"b":[true],"e":"\\"}` {
		t.Errorf("got %s", got)
	}
}

func TestValuesInsideStringsAreNotCounted(t *testing.T) {
	text := []byte(`{"a,[{\",":[1,2,{"b":",,,,"}]}`)
	if MoreValuesThan(text, 5) || !MoreValuesThan(text, 4) {
		t.Errorf("%s has five values", text)
	}
}

func TestALargeObjectKeepsItsOrder(t *testing.T) {
	o, want := NewObject(), ""
	for _, pass := range []string{"first", "second"} {
		want = ""
		for key := 'z'; key >= 'a'; key-- {
			o.Set(string(key), pass)
			want += `,"` + string(key) + `":"` + pass + `"`
		}
	}
	if got := string(Append(nil, o)); got != "{"+want[1:]+"}" || o.Get("A") != nil {
		t.Errorf("got %s", got)
	}
}
