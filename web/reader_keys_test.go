package web_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/internal/testkit/browser"
)

// keyNamed makes the same key for the same name. Package note makes every key and signature of the vectors.
func keyNamed(name string) (private, public string) {
	seed := sha256.Sum256([]byte(name))
	private, public, err := note.GenerateKey(bytes.NewReader(seed[:]), "efgit")
	check(err)
	return private, public
}

func publicKeys(names ...string) (keys []string) {
	for _, name := range names {
		_, public := keyNamed(name)
		keys = append(keys, public)
	}
	return keys
}

func signedBy(text string, names ...string) string {
	var signers []note.Signer
	for _, name := range names {
		private, _ := keyNamed(name)
		signers = append(signers, must(note.NewSigner(private)))
	}
	return string(must(note.Sign(&note.Note{Text: text}, signers...)))
}

// A noteVector is a note and an app's keys. The scenarios have the vectors that need a whole site.
type noteVector struct {
	name, note string
	keys       []string
	want       string
}

const (
	isSigned  = "signed"
	notSigned = "unsigned"
	notAKey   = "not a key"
)

func noteVectors() []noteVector {
	const text = "{\"epoch\":1}\n"
	ours, both := publicKeys("ours"), publicKeys("ours", "spare")
	private, key := keyNamed("ours")
	good := signedBy(text, "ours")
	lineOf := func(text, name string) string { return strings.TrimPrefix(signedBy(text, name), text+"\n") }
	unknown, falseLine := lineOf(text, "theirs"), lineOf("other\n", "ours")
	raw := must(base64.StdEncoding.DecodeString(strings.Fields(lineOf(text, "ours"))[2]))
	withSignature := func(raw []byte) string { return text + "\n— efgit " + base64.StdEncoding.EncodeToString(raw) + "\n" }
	return []noteVector{
		{"one signature", good, ours, isSigned},
		{"a key given twice", good, []string{key, key}, isSigned},
		{"a key as Windows saves it", good, []string{"\ufeff" + key + "\r\n"}, isSigned},
		{"an id in upper case", good, []string{key[:6] + strings.ToUpper(key[6:14]) + key[14:]}, isSigned},
		{"a text with a blank line", signedBy("é\n\n— b\n", "ours"), ours, isSigned},
		{"a signed byte order mark", signedBy("\ufeff"+text, "ours"), ours, isSigned},
		{"100 signatures", good + strings.Repeat(unknown, 99), ours, isSigned},
		{"a key's second signature is ignored", good + falseLine, ours, isSigned},

		{"101 signatures", good + strings.Repeat(unknown, 100), ours, notSigned},
		{"another key", signedBy(text, "theirs"), ours, notSigned},
		{"no signature", text, ours, notSigned},
		{"only a blank line", text + "\n", ours, notSigned},
		{"a changed byte", strings.Replace(good, "1", "2", 1), ours, notSigned},
		{"a line before", "{}\n" + good, ours, notSigned},
		{"a false signature first", text + "\n" + falseLine + lineOf(text, "ours"), ours, notSigned},
		{"a false signature by the other key", good + lineOf("other\n", "spare"), both, notSigned},
		{"another name", strings.Replace(good, "— efgit", "— other", 1), ours, notSigned},
		{"a short signature", withSignature(raw[:40]), ours, notSigned},
		{"a long signature", withSignature(append(raw, 0)), ours, notSigned},
		{"an id alone", good + "— other AAAAAA==\n", ours, notSigned},
		{"no padding", strings.Replace(good, "=\n", "\n", 1), ours, notSigned},
		{"no last newline", strings.TrimSuffix(good, "\n"), ours, notSigned},
		{"a line that is no signature", good + "x\n", ours, notSigned},
		{"an added byte order mark", "\ufeff" + good, ours, notSigned},
		{"CRLF", strings.ReplaceAll(good, "\n", "\r\n"), ours, notSigned},
		{"a control character", signedBy("\t\n", "ours"), ours, notSigned},
		{"bad UTF-8 for a signed U+FFFD", "\xff\n\n" + lineOf("\ufffd\n", "ours"), ours, notSigned},

		{"an empty key", good, []string{key, ""}, notAKey},
		{"a private key", good, []string{private}, notAKey},
		{"a key with another id", good, []string{"efgit+00000000" + key[14:]}, notAKey},
		{"a key with another name", good, []string{"x" + key}, notAKey},
		{"a key that is cut short", good, []string{key[:len(key)-4]}, notAKey},
		{"two keys in one string", good, []string{strings.Join(both, ",")}, notAKey},
	}
}

func TestNotesInGo(t *testing.T) {
	t.Parallel()
	for _, v := range noteVectors() {
		got := notSigned
		keys, err := signature.Parse(v.keys, "")
		if err != nil {
			got = notAKey
		} else if keys.Signed([]byte(v.note)) {
			got = isSigned
		}
		if got != v.want {
			t.Errorf("%s: got %s, want %s", v.name, got, v.want)
		}
	}
}

func testNotesInATab(t *testing.T, b *browser.Browser) {
	const judge = `async (keys, base64) => {
		const {parseKeys, signerOf} = await import('/reader/keys.js');
		const note = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
		try {
			await signerOf(note, parseKeys(keys));
			return 'signed';
		} catch (error) {
			return error.reason ?? (error.message.includes('is not a public key') ? 'not a key' : String(error));
		}
	}`
	a := openApp(t, b, must(newSite(t).game.FoldTo(1)), "")
	for _, v := range noteVectors() {
		if got := browser.Call[string](a.tab, judge, v.keys, []byte(v.note)); got != v.want {
			t.Errorf("%s: got %s, want %s", v.name, got, v.want)
		}
	}
}
