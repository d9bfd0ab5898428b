package sqlconn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

func TestLocations(t *testing.T) {
	for text, want := range map[string]string{
		"rel.db":                               "rel.db",
		"/a/b c#1%.db":                         "/a/b c#1%.db",
		`C:\a.db`:                              `C:\a.db`,
		":memory:":                             Memory,
		"file::memory:":                        Memory,
		"file:rel.db":                          "rel.db",
		"file:./a%20b.db":                      "./a b.db",
		"file:/abs.db":                         "/abs.db",
		"FILE:///abs.db":                       "/abs.db",
		"file://localhost/abs.db":              "/abs.db",
		"libsql://db.test?authToken=SECRET":    "https://db.test",
		"libsql://db.test:8080?tls=0":          "http://db.test:8080",
		"https://db.test/a?tls=1":              "https://db.test/a",
		"http://db.test":                       "http://db.test",
		"wss://db.test":                        "wss://db.test",
		"ws://db.test?tls=0&authToken=SECRET":  "ws://db.test",
		"libsql://db.test?tls=0":               "error: needs a port",
		"https://db.test?tls=0":                "error: contradicts",
		"ws://db.test?tls=1":                   "error: contradicts",
		"https://db.test?tls=yes":              "error: neither 0 nor 1",
		"https://db.test?auth_token=SECRET":    `error: "auth_token"`,
		"https://db.test?authToken=SECRET#x":   "error: fragment",
		"https://db.test?authToken=SECRET%zz":  "error: malformed",
		"https://me:SECRET@db.test":            "error: password",
		"https://db test?authToken=SECRET":     "error: not a valid URL",
		"db.test?authToken=SECRET":             "error: scheme",
		"postgres://db.test/?authToken=SECRET": `error: "postgres"`,
		"libsql:?authToken=SECRET":             "error: no host",
		"file://rel.db":                        "error: names the host",
		"https://db.test/&authToken=SECRET":    "error: does not follow a ?",
		"file:":                                "error: no valid path",
		"file:a.db?mode=rwc":                   `error: "mode"`,
	} {
		at, err := Parse(text)
		if says, refused := strings.CutPrefix(want, "error: "); refused {
			if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%s: got %v, want an error that says %s and no secret", text, err, says)
			}
		} else if err != nil || at.String() != want || strings.Contains(text, "SECRET") != (at.token == "SECRET") {
			t.Errorf("%s: got %#v, %v; want %s", text, at, err, want)
		}
	}
}

func FuzzLocation(f *testing.F) {
	f.Add("libsql://db.test:80/a?tls=0&")
	f.Add("file:./a%20b.db?")
	f.Fuzz(func(t *testing.T, start string) {
		const token = "s3cret-token"
		at, err := Parse(start + "authToken=" + token)
		shown := fmt.Sprint(err)
		if err == nil {
			shown = at.String()
		}
		if strings.Contains(shown, token) && !strings.Contains(start, token) {
			t.Errorf("after %q the token is shown: %s", start, shown)
		}
	})
}

func open(t *testing.T, url string) *Conn {
	t.Helper()
	at, err := Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	conn := Open(at)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// file returns a database with 50,000 rows in the table t, and a writer that does not wait for locks.
func file(t *testing.T) (string, *sql.DB) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.db")
	writer, err := sql.Open("sqlite", path)
	if err == nil {
		writer.SetMaxOpenConns(1)
		_, err = writer.Exec(`CREATE TABLE t AS
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) SELECT i FROM n`)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { writer.Close() })
	return path, writer
}

func withPatience(t *testing.T, short time.Duration) {
	usual := patience
	patience = short
	t.Cleanup(func() { patience = usual })
}

func serve(t *testing.T, handler http.Handler) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestEverySourceGivesTheSameValues(t *testing.T) {
	path, _ := file(t)
	address := serve(t, testrepos.LibSQL{Path: path, Token: "a+b"})
	want := fmt.Sprint([][]Value{{{}, {Class: Text}, {Class: Blob}, {Class: Blob, Bytes: []byte{0, 255}}, RealValue(2),
		{Class: Integer, Int: 1<<63 - 1}, {Class: Text, Bytes: []byte("é\x00'")}}})
	for _, url := range []string{path, "http://" + address + "?authToken=a%2Bb", "ws://" + address + "?authToken=a%2Bb"} {
		conn := open(t, url)
		if _, err := conn.All(t.Context(), `SELECT * FROM absent`); !Missing(err) {
			t.Errorf("%s: a missing table gave %v", url, err)
		}
		rows, err := conn.All(t.Context(), `SELECT NULL, '', x'', x'00ff', 2.0, ?, ?`, int64(1<<63-1), "é\x00'")
		if got := fmt.Sprint(rows); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", url, got, err, want)
		}
	}
}

func TestPromise7APageIsShortLeavesNoLockAndCannotWrite(t *testing.T) {
	path, writer := file(t)
	conn := open(t, path)
	var page Page
	if err := conn.Some(t.Context(), &page, `SELECT i FROM t`); err != nil || page.Len() == 0 || page.Len() == 50000 {
		t.Fatalf("read %d rows: %v", page.Len(), err)
	}
	if _, err := writer.Exec(`DELETE FROM t`); err != nil {
		t.Errorf("the writer was blocked: %v", err)
	}
	if _, err := conn.All(t.Context(), `DROP TABLE t`); err == nil || !strings.Contains(err.Error(), "readonly") {
		t.Errorf("a write gave %v", err)
	}
}

func TestAReadWaitsForAWriter(t *testing.T) {
	path, writer := file(t)
	conn := open(t, path)
	if _, err := writer.Exec(`BEGIN EXCLUSIVE; DELETE FROM t WHERE i > 3`); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := conn.All(ctx, `SELECT i FROM t`); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled wait gave %v", err)
	}
	time.AfterFunc(20*time.Millisecond, func() { _, _ = writer.Exec(`COMMIT`) })
	if rows, err := conn.All(t.Context(), `SELECT i FROM t`); err != nil || len(rows) != 3 {
		t.Errorf("got %d rows, %v; want 3", len(rows), err)
	}
}

func TestAPassingFaultIsRetried(t *testing.T) {
	path, _ := file(t)
	for _, scheme := range []string{"http", "ws"} {
		var requests atomic.Int32
		address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) == 1 {
				http.Error(w, "starting", http.StatusServiceUnavailable)
			} else {
				testrepos.LibSQL{Path: path}.ServeHTTP(w, r)
			}
		}))
		if rows, err := open(t, scheme+"://"+address).All(t.Context(), `SELECT 1`); err != nil || len(rows) != 1 {
			t.Errorf("%s: got %v, %v", scheme, rows, err)
		}
	}
}

func TestATokenGoesNowhereElse(t *testing.T) {
	unvisited := func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }
	elsewhere := serve(t, http.HandlerFunc(unvisited))
	echoing := serve(t, testrepos.LibSQL{Token: "another"})
	for url, says := range map[string]string{
		"http://" + echoing: "401",
		"ws://" + echoing:   "Unauthorized",
		"http://" + serve(t, http.RedirectHandler("http://"+elsewhere, http.StatusTemporaryRedirect)): "307",
	} {
		_, err := open(t, url+"?authToken=SECRET").All(t.Context(), `SELECT 1`)
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want an error that says %s and no secret", url, err, says)
		}
	}
}

func TestAnOddAnswerIsNeverTakenForNull(t *testing.T) {
	const before, after = `{"results":[{"response":{"result":{"cols":[{}],"rows":[[`, `]]}}}]}`
	for answer, want := range map[string]string{
		before + `{"type":"blob","base64":"AP8="}` + after:  "[[{4 0 [0 255]}]] <nil>",
		before + `{"type":"blob","base64":"!"}` + after:     `malformed "blob"`,
		before + `{"type":"integer","value":"1.5"}` + after: `malformed "integer"`,
		before + `{"type":"vector"}` + after:                `malformed "vector"`,
		before + after:                                      errNotLibSQL.Error(),
		`{"results":[{}]}`:                                  errNotLibSQL.Error(),
		`<html>`:                                            errNotLibSQL.Error(),
	} {
		address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		if got := fmt.Sprintln(open(t, "http://"+address).All(t.Context(), `SELECT 1`)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", answer, got, want)
		}
	}
}

func TestAResponsePastTheServersCapIsReadInParts(t *testing.T) {
	path, writer := file(t)
	if _, err := writer.Exec(`CREATE TABLE wide AS SELECT i, printf('%6000d', i) FROM t LIMIT 2000`); err != nil {
		t.Fatal(err)
	}
	address := serve(t, testrepos.LibSQL{Path: path})
	const query = `SELECT * FROM wide WHERE i > ? ORDER BY i DESC LIMIT 2000`
	for _, scheme := range needs.Size([]string{"http"}, []string{"http", "ws"}) {
		conn := open(t, scheme+"://"+address)
		var page Page
		err := conn.Some(t.Context(), &page, query, int64(0))
		if err != nil || page.Len() == 0 || page.Len() == 2000 || page.Row(0)[0].Int != 2000 {
			t.Fatalf("%s: a page has %d rows: %v", scheme, page.Len(), err)
		}
		rows, err := conn.All(t.Context(), query, int64(0))
		if err != nil || len(rows) != 2000 {
			t.Fatalf("%s: got %d rows: %v", scheme, len(rows), err)
		}
		for i, row := range rows {
			if row[0].Int != int64(2000-i) || len(row[1].Bytes) != 6000 {
				t.Fatalf("%s: row %d is %d", scheme, i, row[0].Int)
			}
		}
	}
}

func TestARowPastTheServersCapNamesTheSetting(t *testing.T) {
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results":[{"error":{"message":"Response is too large","code":"RESPONSE_TOO_LARGE"}}]}`)
	}))
	_, err := open(t, "http://"+address).All(t.Context(), `SELECT 1`)
	if err == nil || !strings.Contains(err.Error(), "--max-response-size") {
		t.Errorf("got %v", err)
	}
}

func TestALongStatementIsCancelled(t *testing.T) {
	path, _ := file(t)
	conn := open(t, path)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := conn.All(ctx, `SELECT sum(a.i + b.i) FROM t a, t b`); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if rows, err := conn.All(t.Context(), `SELECT count(*) FROM t`); err != nil || rows[0][0].Int != 50000 {
		t.Errorf("the next statement gave %v, %v", rows, err)
	}
}
