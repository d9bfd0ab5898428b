package appsource_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/job/appsource"
	"github.com/efgit/efgit/internal/testkit/needs"
)

const (
	farm    = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
	barn    = "0x00000000000000000000000000000000000000bb"
	genesis = "0x1111111111111111111111111111111111111111111111111111111111111111"
)

func event(name, input string) string {
	return fmt.Sprintf(`{"type":"event","name":%q,"inputs":[{"name":"a","type":%q}]}`, name, input)
}

// load writes files to a folder, and loads the one called "source", or else the folder.
func load(t *testing.T, files map[string]string) (*appsource.Source, error) {
	t.Helper()
	path := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(path, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if files["source"] != "" {
		path = filepath.Join(path, "source")
	}
	return appsource.Load(path)
}

func TestEachFormGivesTheSourceThatEtherfoldWouldUse(t *testing.T) {
	sown, reaped, stored := event("Sown", "uint8"), event("Reaped", "uint8"), event("Stored", "bool")
	first := `{"address":"` + farm + `","abi":[` + sown + "," + reaped + `],"startBlock":16}`
	second := `{"address":"` + barn + `","abi":[` + stored + `]}`
	want := `{"chainId":"10","contracts":[` + first + "," + second + `],"genesisHash":"` + genesis + `"}`
	byName := `{"chainId":"10","contracts":{"Zed":` + first + `,"Abe":` + second + `},"genesisHash":"` + genesis + `"}`
	deployment := func(address, abi, block string) string {
		return `{"address":"` + address + `","abi":[` + abi + `],"receipt":{"blockNumber":` + block + `}}`
	}
	for name, files := range map[string]map[string]string{
		"a list":         {"source": want},
		"a BOM and CRLF": {"source": "\ufeff" + strings.ReplaceAll(want, "],", "],\r\n") + "\r\n"},
		"an export":      {"source": `{"name":"mainnet","chain":{"id":10},` + byName[1:]},
		"by name":        {"source": byName},
		"TypeScript":     {"source": "export default " + byName + " as const;\n"},
		"a folder": {
			".chain":           `{"chainId":"5","genesisHash":"` + genesis + `"}`,
			".chainId":         "10",
			".migrations.json": `{"deploy": 1}`,
			"README.md":        "not JSON",
			"Farm.json":        deployment(farm, sown, "20"),
			"Farm_Proxy.json":  deployment(farm, event("Sown", "uint256")+","+reaped, `"0x10"`),
			"Farm_Router.json": deployment(farm, "", "30"),
			"barn.json":        deployment(barn, stored, "0"),
		},
	} {
		s, err := load(t, files)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if string(s.JSON) != want || s.Warnings != nil || s.AnyAddress {
			t.Errorf("%s: got %s and the warnings %v\nwant %s", name, s.JSON, s.Warnings, want)
		}
	}
}

func TestOneContractWithNoAddressStaysSo(t *testing.T) {
	const text = `{"chainId":"1","contracts":{"abi":[],"startBlock":7}}`
	s, err := load(t, map[string]string{"source": text})
	if err != nil || string(s.JSON) != text || !s.AnyAddress || s.FromBlock != 7 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestLikelyMistakesAreWarnedOfAndHashed(t *testing.T) {
	good := `{"chainId":"1","name":"game","genesisHash":"` + genesis + `","contracts":[{"address":"` + farm +
		`","linkedData":{},"startBlock":5,"abi":[{"type":"event","name":"Sown","inputs":[],"lastBlock":9}]}]}`
	streamOf := func(s *identity.Source) string { return identity.Stream(s.Hashes, identity.Config{}) }
	meant, err := load(t, map[string]string{"source": good})
	if err != nil || meant.Warnings != nil {
		t.Fatalf("got %+v, %v", meant, err)
	}
	for _, c := range []struct{ old, new, reason, words string }{
		{"genesisHash", "genesishash", identity.MisspeltMember, `"genesisHash"?`},
		{"startBlock", "strtBlok", identity.MisspeltMember, `"startBlock"?`},
		{"startBlock", "fromBlock", identity.MisspeltMember, `"fromBlock", which is ignored`},
		{"lastBlock", "toBlock", identity.MisspeltMember, "event Sown of contract"},
		{`"type"`, `"typ"`, identity.MisspeltMember, `"type"?`},
		{farm, farm[:41], identity.InvalidAddress, "40 hex digits"},
		{farm, farm[:41] + "e", identity.InvalidAddress, "checksum"},
		{`"1"`, `"1\n"`, identity.InvalidChain, `"1\n"`},
		{genesis, genesis[:60], identity.InvalidChain, "64 hex digits"},
	} {
		s, err := load(t, map[string]string{"source": strings.Replace(good, c.old, c.new, 1)})
		if err != nil {
			t.Fatalf("%s: %v", c.new, err)
		}
		if len(s.Warnings) != 1 || s.Warnings[0].Reason != c.reason ||
			!strings.Contains(s.Warnings[0].Message, c.words) {
			t.Errorf("%s: got %v, want %s and %s", c.new, s.Warnings, c.reason, c.words)
		}
		if streamOf(s.Source) == streamOf(meant.Source) {
			t.Errorf("%s: the mistake was corrected, so the stream is not etherfold's", c.new)
		}
	}
}

func TestWhatIsNoSourceIsRefusedNamingTheCause(t *testing.T) {
	for words, files := range map[string]map[string]string{
		"no file .chain":               {"A.json": `{"address":"` + farm + `","abi":[]}`},
		"no .json file":                {".chainId": "1"},
		"A.json: the source":           {".chainId": "1", "A.json": "{"},
		`no "abi"`:                     {".chainId": "1", "A.json": `{"address":"` + farm + `"}`},
		`blockNumber, "12"`:            {".chainId": "1", "A.json": `{"address":"0x1","abi":[],"receipt":{"blockNumber":"12"}}`},
		`contract "Farm" has no "addr`: {"source": `{"chainId":"1","contracts":{"Farm":{"abi":[]}}}`},
		`"contracts" is empty`:         {"source": `{"chainId":"1","contracts":{}}`},
		`no "chainId"`:                 {"source": `[]`},
	} {
		_, err := load(t, files)
		if format.Reason(err) != identity.InvalidSource || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %s", err, words)
		}
	}
}

func TestTheRealGameHasTheStreamThatEtherfoldPrinted(t *testing.T) {
	s, err := appsource.Load(needs.Data(t, "stratagems-alpha1-source.json"))
	if err != nil {
		t.Fatal(err)
	}
	stream := identity.Stream(s.Hashes, identity.Config{}.WithFinality(12))
	if stream != "c4d140b82c4f004d824c59fb46188361" || s.Warnings != nil {
		t.Errorf("got %s, and the warnings %v", stream, s.Warnings)
	}
}
