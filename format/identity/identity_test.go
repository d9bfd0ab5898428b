package identity

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

type expected struct {
	Events             []Event
	SkeletonCanonical  string
	SourceHashes       []SourceHash
	DefaultFromBlock   int64
	ResolvedConfigJSON string
	ConfigHash         string
	StreamPreimage     string
	StreamDigest       string
	GenerationDigest   string
}

type vectors struct {
	Cases []struct {
		Name, Processor      string
		Source, StreamConfig json.RawMessage
		Expected             expected
	}
	InvalidSources []struct {
		Name, Error string
		Source      json.RawMessage
	}
	CanonicalForm     []struct{ JSON, Canonical, SimpleHash string }
	ProcessorIdentity []struct {
		BundleBase64 []byte
		Identity     string
	}
}

func readVectors(tb testing.TB) (v vectors) {
	data, err := os.ReadFile("../../testdata/vectors/identity/identity.json")
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return v
}

func TestSourceVectors(t *testing.T) {
	for _, c := range readVectors(t).Cases {
		t.Run(c.Name, func(t *testing.T) {
			source, err := ParseSource(c.Source)
			if err != nil {
				t.Fatal(err)
			}
			var config Config
			if c.StreamConfig != nil {
				config, err = ParseConfig(c.StreamConfig)
				if err != nil {
					t.Fatal(err)
				}
			}
			stream := Stream(source.Hashes, config)
			got := expected{
				source.Events, source.Skeleton, source.Hashes, source.FromBlock, config.String(), config.Hash(),
				StreamPreimage(source.Hashes, config), stream, Generation(stream, c.Processor),
			}
			if !reflect.DeepEqual(got, c.Expected) {
				t.Errorf("got  %+v\nwant %+v", got, c.Expected)
			}
		})
	}
}

func TestInvalidSourceVectors(t *testing.T) {
	for _, c := range readVectors(t).InvalidSources {
		if _, err := ParseSource(c.Source); format.Reason(err) != c.Error {
			t.Errorf("%s: got %v, want %s", c.Name, err, c.Error)
		}
	}
}

func TestCanonicalFormVectors(t *testing.T) {
	for _, c := range readVectors(t).CanonicalForm {
		v, err := jsjson.Parse([]byte(c.JSON), 10)
		if err != nil {
			t.Fatal(err)
		}
		if text, hash := canonical(v), simpleHash(v); text != c.Canonical || hash != c.SimpleHash {
			t.Errorf("%s: got %s and %s, want %s and %s", c.JSON, text, hash, c.Canonical, c.SimpleHash)
		}
	}
}

func TestProcessorVectors(t *testing.T) {
	for _, c := range readVectors(t).ProcessorIdentity {
		if got := Processor(c.BundleBase64); got != c.Identity {
			t.Errorf("got %s, want %s", got, c.Identity)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"chainId":1,"contracts":[]}`:                            `"chainId" that is a string`,
		`{"chainId":"1"}`:                                         `"contracts" is neither`,
		`{"chainId":"1","contracts":[{"abi":[]}]}`:                `contracts[0] has no "address"`,
		`{"chainId":"1","contracts":[{"address":"0x1"}]}`:         `contract 0x1 has no "abi"`,
		`{"chainId":"1","contracts":{"abi":[],"startBlock":"7"}}`: `startBlock of contract with no address is "7"`,
		"{\n,": "line 2",
	} {
		if _, err := ParseSource([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("source %s: got %v, want %s", text, err, want)
		}
	}
	for text, want := range map[string]string{
		`12`:                                    "not an object",
		`{"finality":-1}`:                       "finality is -1",
		`{"parse":{"filters":[{"event":"A"}]}}`: "match is not a list",
		`{"parse":{"filters":[{"contracts":["0x1"],"match":[]}]}}`: `"0x1" is not an address`,
	} {
		if _, err := ParseConfig([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("config %s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzSource(f *testing.F) {
	for _, c := range readVectors(f).Cases {
		f.Add([]byte(c.Source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := ParseSource(data)
		if err != nil {
			if format.Reason(err) == "" {
				t.Fatalf("%v is not a refusal", err)
			}
			return
		}
		stored, _ := json.Marshal(source.Hashes)
		if again, err := ParseHashes(stored, format.Limits{}); err != nil || !slices.Equal(again, source.Hashes) {
			t.Fatalf("%s reads back as %v, %v", stored, again, err)
		}
	})
}

func FuzzConfig(f *testing.F) {
	for _, c := range readVectors(f).Cases {
		f.Add([]byte(c.StreamConfig))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		config, err := ParseConfig(data)
		if err != nil {
			return
		}
		if again, err := ParseConfig([]byte(config.String())); err != nil || again.Hash() != config.Hash() {
			t.Fatalf("resolving %s again gives %s, %v", config, again, err)
		}
	})
}
