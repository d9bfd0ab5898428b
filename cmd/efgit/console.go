package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A console is a command's only way to print. Text from a database, a branch or
// a pull request reaches it as an argument, and cannot start a line, drive the
// terminal or reveal a secret.
type console struct {
	stdout     *watchedWriter
	stderr     io.Writer
	json       bool
	token      string // EFGIT_TOKEN, unless this run must not send it
	signingKey string // the text of a private key's file; or ""

	mu      sync.Mutex
	secrets []string
	logins  []string // each is :PASSWORD@, which is hidden however short it is
}

// A watchedWriter keeps its first error, so that a result that was lost cannot end with exit 0.
type watchedWriter struct {
	out io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if err != nil && w.err == nil {
		w.err = err
	}
	return n, err
}

func newConsole(stdout, stderr io.Writer, asJSON bool) *console {
	c := &console{stdout: &watchedWriter{out: stdout}, stderr: stderr, json: asJSON, token: variable("EFGIT_TOKEN")}
	c.signingKey = signingKey()
	c.hide(c.token)
	c.hide(c.signingKey)
	c.hide(os.Getenv("GITHUB_TOKEN"))
	return c
}

// hide keeps a secret out of everything printed from now on. It is the second
// line of defence: no message is built from a secret, but a host may echo one.
func (c *console) hide(secret string) {
	const shortest = 6 // anything shorter would blank out ordinary words and digits
	secret = strings.TrimSpace(secret)
	if len(secret) >= shortest {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.secrets = append(c.secrets, secret)
	}
}

func (c *console) redact(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, login := range c.logins {
		text = strings.ReplaceAll(text, login, ":***@")
	}
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

// printf writes a line of a result for people. With --json it writes nothing.
func (c *console) printf(format string, args ...any) {
	if !c.json {
		c.line(c.stdout, format, args)
	}
}

// notef writes a line of progress or advice.
func (c *console) notef(format string, args ...any) {
	c.line(c.stderr, format, args)
}

func (c *console) warnf(format string, args ...any) {
	c.line(c.stderr, "warning: "+format, args)
}

func (c *console) warn(text string) { c.warnf("%s", text) }

func (c *console) line(w io.Writer, format string, args []any) {
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = inert(arg)
	}
	fmt.Fprintln(w, c.redact(fmt.Sprintf(format, args...)))
}

// emit writes v as one line of JSON. Without --json it writes nothing.
func (c *console) emit(v any) error {
	if !c.json {
		return nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.stdout, escapeControls(c.redact(strings.TrimSuffix(text.String(), "\n"))))
	return err
}

// inert escapes an argument that prints as text.
func inert(arg any) any {
	switch arg.(type) {
	case error, fmt.Stringer:
	default:
		if reflect.ValueOf(arg).Kind() != reflect.String {
			return arg
		}
	}
	return escapeControls(fmt.Sprint(arg))
}

// escapeControls writes each character that could move the cursor or reorder a line as JSON would escape it.
func escapeControls(text string) string {
	isControl := func(r rune) bool {
		return r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
