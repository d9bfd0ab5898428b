package bundle

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// named is the end of a bundle whose one entity is named by the variable n.
const named = `;export const createProcessor=()=>({entities:[{name:n,id:"id",fields:{}}]});`

func TestBundlesThatLoad(t *testing.T) {
	for name, code := range map[string]string{
		"top-level await":   `const n=await Promise.resolve("pet")` + named,
		"import.meta":       `const n=import.meta&&"pet"` + named,
		"console":           `console.log(1);console.table([]);const n="pet"` + named,
		"BOM and CRLF":      "\ufeffconst n=\r\n'pet'" + named,
		"a NUL in a string": "const n='pet\x00'.slice(0,3)" + named,
		"a method":          `const o={import:x=>x},n=o.import("pet")` + named,
		"TextEncoder": `const n=new TextEncoder().encode("a%é😀\ud800\n").join()` +
			`=="97,37,195,169,240,159,152,128,239,191,189,10"&&"pet"` + named,
		"TextDecoder": `const n=new TextDecoder().decode(Uint8Array.of(0,195,169,255,0).subarray(1))=="é\ufffd\0"&&"pet"` + named,
		"no way out": `const n=["fetch","require","process","std","os","XMLHttpRequest","WebSocket"]` +
			`.find(g=>g in globalThis)??"pet"` + named,
		"an object exported": `var p={entities:[{name:"pet",id:"id",fields:{},extra:1n}],async onFed(){}};export{p as createProcessor}`,
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Entities(t.Context(), []byte(code))
			if want := `[{"name":"pet","id":"id","fields":{},"parent":null}]`; err != nil || string(got) != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		})
	}
}

func TestImportsAreRefusedByName(t *testing.T) {
	for code, want := range map[string]string{
		`import{a}from"viem"`:                         "viem",
		`import"./setup.js"`:                          "./setup.js",
		`export*from"node:fs"`:                        "node:fs",
		`import*as os from"os"`:                       "os",
		`async function later(){await import("dyn")}`: "dyn",
		"const f=()=>import( `https://x.test/a.js` )": "https://x.test/a.js",
		`await import("comp"+"uted").catch(()=>{})`:   "computed",
	} {
		_, err := Entities(t.Context(), []byte(code+`;const n="pet"`+named))
		if got, ok := errors.AsType[*ImportError](err); !ok || got.Name != want {
			t.Errorf("%s: got %v, want an import of %s", code, err, want)
		}
	}
}

func TestBundlesThatDoNotLoad(t *testing.T) {
	for _, c := range []struct {
		code string
		kind error
		says string
	}{
		{`<!doctype html>`, ErrUnreadable, "SyntaxError"},
		{`throw new Error("boom")`, ErrUnreadable, "boom"},
		{`await new Promise(()=>{})`, ErrUnreadable, "never happens"},
		{`(function f(){f()})()`, ErrUnreadable, "stack overflow"},
		{strings.Repeat("[", 1e6), ErrUnreadable, "stack overflow"},
		{`const a=[];for(;;)a.push(new ArrayBuffer(1e8))`, ErrUnreadable, "out of memory"},
		{``, ErrNotProcessor, "no export named createProcessor"},
		{`export default()=>({entities:[]})`, ErrNotProcessor, "no export named createProcessor"},
		{`export const createProcessor=()=>null`, ErrNotProcessor, "gave null"},
		{`export const createProcessor=()=>{throw Error("late")}`, ErrNotProcessor, "late"},
		{`export const createProcessor=()=>({kind:"x",entities:[]})`, ErrNotProcessor, "kind"},
		{`export const createProcessor=async()=>({entities:[]})`, ErrNotProcessor, "no list of entities"},
	} {
		_, err := Entities(t.Context(), []byte(c.code))
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.60s: got %v, want %v: %s", c.code, err, c.kind, c.says)
		}
	}
}

func TestEndlessBundlesAreStopped(t *testing.T) {
	for _, code := range []string{`for(;;);`, `for(;;)try{for(;;);}catch{}`, `/(a+)+b/.test("a".repeat(99))`} {
		_, err := entities(t.Context(), []byte(code), 100*time.Millisecond)
		if !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), "still running") {
			t.Errorf("%s: got %v", code, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Entities(ctx, []byte(`for(;;);`)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with the caller's deadline: got %v", err)
	}
}

func TestMinifiedViemBundle(t *testing.T) {
	modules := needs.Path(t, "bench/node_modules")
	needs.Program(t, "node")
	esbuild := exec.Command(filepath.Join(modules, ".bin", "esbuild"), "--bundle", "--format=esm", "--minify")
	esbuild.Dir, esbuild.Stdin = modules, strings.NewReader(`
		import * as viem from "viem";
		const [event] = viem.parseAbi(["event Fed(address indexed pet, string food)"]);
		const [food] = viem.decodeAbiParameters([{type: "string"}], viem.encodeAbiParameters([{type: "string"}], ["hay"]));
		const entity = {name: event.name, id: food, fields: {[viem.keccak256(viem.toBytes("")).slice(1, 10)]: "text"}};
		export const createProcessor = () => ({entities: [entity], viem});`)
	code, err := esbuild.Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := Entities(t.Context(), code)
	if want := `[{"name":"Fed","id":"hay","fields":{"xc5d24601":"text"},"parent":null}]`; err != nil ||
		string(got) != want {
		t.Errorf("a bundle of %d bytes gave %s, %v; want %s", len(code), got, err, want)
	}
}
