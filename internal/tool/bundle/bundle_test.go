package bundle

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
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
		"no way out": `const n=["require","process","std","os","XMLHttpRequest"]` +
			`.find(g=>g in globalThis)??"pet"` + named,
		"no network": `const n=await fetch("http://127.0.0.1:1").catch(()=>"pet")` + named,
		"a timer": `const w=[];setInterval(()=>{},5);clearTimeout(setTimeout(()=>w.push("x")));setTimeout(()=>w.push("e"),2e3);` +
			`queueMicrotask(()=>w.push("p"));await new Promise(r=>setTimeout(r,3e3));const n=w.join("")+"t"` + named,
		"an import in a comment":   "/* import('a') */ // import(\"b\")\nconst n='pet'" + named,
		"an import in a string":    "const s=' import(\"a\")',t=`;import \"b\"; import('c')`,r=/ import('d')/,n='pet'" + named,
		"an import that is caught": `const n=await import(["node","fs"].join(":")).catch(()=>"pet")` + named,
		"an object exported": `var p={entities:[{name:"pet",id:"id",fields:{},extra:1n}],async onFed(){}};` +
			`export{p as createProcessor}`,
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
		`import{a}from"viem"`:                                     "viem",
		`import"./setup.js"`:                                      "./setup.js",
		`export*from"node:fs"`:                                    "node:fs",
		`import*as os from"os"`:                                   "os",
		`async function later(){await import("dyn")}`:             "dyn",
		"const f=()=>import( `https://x.test/a.js` )":             "https://x.test/a.js",
		`const f=()=>[" import('a')",...import("b"),import("c")]`: "b",
		`await import("comp"+"uted")`:                             "computed",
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
		{`["b","a"].sort(new Intl.Collator().compare)`, ErrUnreadable, "Collator.compare is used as the bundle loads"},
		{`window.x`, ErrUnreadable, "window"},
		{`/* import("a") */ }`, ErrUnreadable, "SyntaxError"},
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
	for _, code := range []string{`for(;;);`, `for(;;)try{for(;;);}catch{}`, `/(a+)+b/.test("a".repeat(99))`,
		`await new Promise(()=>setInterval(()=>{}))`} {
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

// The expected texts are what Node.js gives.
func TestGlobalsOfAWorker(t *testing.T) {
	for expression, want := range workerCases {
		got, err := Entities(t.Context(), []byte("const n=String("+expression+")"+named))
		if err != nil || !strings.HasPrefix(string(got), `[{"name":"`+want+`",`) {
			t.Errorf("%s gives %s, %v; want %s", expression, got, err, want)
		}
	}
}

var workerCases = map[string]string{
	`btoa("\xff\0a")`: "/wBh",
	`[...atob(" /w\nA")].map(c=>c.charCodeAt())`:                                "255,0",
	`new TextDecoder("utf-16le").decode(Uint8Array.of(255,254,233,0))`:          "é",
	`new TextDecoder().decode(Uint8Array.of(239,187,191,97))`:                   "a",
	`new TextDecoder("latin1").decode(Uint8Array.of(233))`:                      "é",
	`new URL("../c d?e#f","HTTPS://Bücher.example:443/a/b/")`:                   "https://xn--bcher-kva.example/a/c%20d?e#f",
	`(u=>[u.origin,u.port,u.pathname,u.search])(new URL("ws://a:8/b?c"))`:       "ws://a:8,8,/b,?c",
	`(a=>(a.a=a,structuredClone(a)))({m:new Map([[1,[2n]]])}).a.a.m.get(1)`:     "2",
	`(a=>structuredClone(a).b===a.b)({b:[]})`:                                   "false",
	`crypto.getRandomValues(new Uint32Array(8)).some(Boolean)`:                  "true",
	`new (class extends EventTarget{a=new AbortController})().a.signal.aborted`: "false",
}

func TestMentionedImport(t *testing.T) {
	for code, want := range map[string]string{
		`const s=" import('a')"`:          "a",
		"/* use:\nimport {b} from 'b' */": "b",
		"`;export*from\"c\"`":             "c",
		`const s="import('a')"`:           "",
		`const s="use import x from 'a'"`: "",
		`o.import("a");export{o as p}`:    "",
	} {
		if got := MentionedImport([]byte(code)); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}
