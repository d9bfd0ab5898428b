package bundle

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// The start of keccak256 of no bytes.
const emptyHash = "0xc5d24601"

// Each bundle keeps the whole library, and names its entity by what the library works out as it loads.
func TestBundlesOfRealLibraries(t *testing.T) {
	modules := needs.Path(t, "internal/tool/bundle/testdata/node_modules")
	needs.Program(t, "node")
	const event = `"event Fed(address indexed pet, string food)"`
	for library, c := range map[string]struct{ expression, want string }{
		"abitype":      {`lib.parseAbiItem(` + event + `).name`, "Fed"},
		"bignumber.js": {`new lib.BigNumber(2).pow(64).toFixed()`, "18446744073709551616"},
		"bn.js":        {`new lib.default.BN("ff", 16).toString()`, "255"},
		"decimal.js":   {`new lib.Decimal("0.1").plus("0.2")`, "0.3"},
		"ethers":       {`new lib.Interface([` + event + `]).fragments[0].name + lib.id("").slice(0, 10)`, "Fed" + emptyHash},
		"ethers5":      {`lib.utils.id("").slice(0, 10)`, emptyHash},
		"fflate":       {`lib.strFromU8(lib.gunzipSync(lib.gzipSync(lib.strToU8("pet"))))`, "pet"},
		"graphql":      {`lib.parse("type Pet {id: ID}").definitions[0].name.value`, "Pet"},
		"immer":        {`lib.produce({a: "p"}, (draft) => { draft.a += "et" }).a`, "pet"},
		"js-sha3":      {`"0x" + lib.keccak256("").slice(0, 8)`, emptyHash},
		"lodash":       {`lib.default.camelCase("fed pet")`, "fedPet"},
		"luxon":        {`typeof lib.DateTime`, "function"},
		"nanoid":       {`lib.nanoid().length`, "21"},
		"ox":           {`lib.Hash.keccak256("0x").slice(0, 10)`, emptyHash},
		"uuid":         {`lib.v5("python.org", lib.v5.DNS)`, "886313e1-3b8a-5372-9b90-0c9aee199e5d"},
		"valibot":      {`lib.parse(lib.pipe(lib.string(), lib.url()), "https://a.example")`, "https://a.example"},
		"viem":         {`lib.parseAbi([` + event + `])[0].name + lib.keccak256("0x").slice(0, 10)`, "Fed" + emptyHash},
		"web3-utils":   {`lib.toWei("1", "gwei")`, "1000000000"},
		"zod":          {`lib.object({site: lib.url()}).parse({site: "https://a.example"}).site`, "https://a.example"},
	} {
		t.Run(library, func(t *testing.T) {
			esbuild := exec.Command(filepath.Join(modules, ".bin", "esbuild"), "--bundle", "--format=esm", "--minify")
			entry := `import * as lib from "` + library + `"; export {lib}; const n = String(` + c.expression + `)` + named
			esbuild.Dir, esbuild.Stdin = modules, strings.NewReader(entry)
			code, err := esbuild.Output()
			if err != nil {
				t.Fatal(err)
			}
			got, err := Entities(t.Context(), code)
			if err != nil || !strings.HasPrefix(string(got), `[{"name":"`+c.want+`",`) {
				t.Errorf("a bundle of %d bytes gave %s, %v; want the name %s", len(code), got, err, c.want)
			}
		})
	}
}
