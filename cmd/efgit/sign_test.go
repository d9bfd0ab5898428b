package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/sumdb/note"

	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

func init() { scriptCommands["setenvfile"] = scriptSetenvFile }

// scriptSetenvFile is `setenvfile NAME FILE`, which gives a variable a file's text.
func scriptSetenvFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], ts.ReadFile(args[1]))
}

// A forgery replaces text in the branch's files, and leaves a mark there that must never be signed.
type forgery struct {
	edits map[string][2]string // by a file's name: a pattern, and what takes its place
	mark  string
}

const (
	theIndex    = "publication.json"
	theLedger   = "efgit.json"
	theManifest = "manifest"
)

func inBoth(pattern, text string) map[string][2]string {
	return map[string][2]string{theIndex: {pattern, text}, theManifest: {pattern, text}}
}

var forgeries = map[string]forgery{
	"entry":  {inBoth(`"floor": ?\d+`, `"floor":777`), `"floor":777`},
	"time":   {inBoth(`"savedAt": ?"\d+`, `"savedAt":"2777`), `2777-`},
	"member": {inBoth(`"floor":`, `"planted":1,"floor":`), `planted`},
	"epoch": {
		map[string][2]string{
			theLedger:   {`"bytes"`, `"epochs":{"GENERATION":777000000000},"bytes"`},
			theManifest: {`"epoch":0`, `"epoch":777000000000`},
		},
		`"epoch":77700000000`,
	},
	"digest": {
		map[string][2]string{
			theLedger:   {`"digest": "\w+"`, `"digest":"7777777"`},
			theManifest: {`"digest":"\w+"`, `"digest":"7777777"`},
		},
		`7777777`,
	},
	"patches": {
		map[string][2]string{theManifest: {`"patches":\[`, `"patches":[{"body":"efgit.json","size":777}`}},
		`efgit.json`,
	},
}

// A signedSite is a branch with two signed publications, and a clone to forge it in.
type signedSite struct {
	t                 *testing.T
	dir, private      string
	public            note.Verifier
	game              testrepos.Sample
	generation, first string
}

func newSignedSite(t *testing.T) *signedSite {
	s := &signedSite{t: t, dir: t.TempDir()}
	s.game.Path = filepath.Join(s.dir, "game.db")
	private, public, err := note.GenerateKey(rand.Reader, "efgit")
	s.check(err)
	s.private = private
	s.public, err = note.NewVerifier(public)
	s.check(err)
	s.check(testrepos.NewBare(filepath.Join(s.dir, "site.git")))
	for range 2 {
		s.advance()
		var published struct{ Commit, Generation string }
		out, _ := s.efgit("publish", "--db", "game.db", "--json")
		s.check(json.Unmarshal([]byte(out), &published))
		if s.first == "" {
			s.first, s.generation = published.Commit, published.Generation
		}
	}
	s.git("clone", "-q", "-b", "gh-pages", "site.git", "work")
	s.git("-C", "work", "remote", "set-url", "origin", "../site.git")
	return s
}

// copyFor returns another site like this one, which costs less than a new one.
func (s *signedSite) copyFor(t *testing.T) *signedSite {
	other := *s
	other.t, other.dir = t, t.TempDir()
	other.game.Path = filepath.Join(other.dir, "game.db")
	other.check(os.CopyFS(other.dir, os.DirFS(s.dir)))
	return &other
}

func (s *signedSite) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *signedSite) advance() {
	_, err := s.game.Advance(1)
	s.check(err)
}

func (s *signedSite) efgit(args ...string) (stdout string, ok bool) {
	cmd := efgit(append(args, "--repo", "site.git")...)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, "EFGIT_SIGNING_KEY="+s.private)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	s.t.Logf("efgit %s: %v\n%s", args, err, &stderr)
	return string(out), err == nil
}

func (s *signedSite) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, isolated()
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return string(out)
}

func (s *signedSite) manifest() string { return "efgit-manifests/" + s.generation + ".txt" }

func (s *signedSite) edit(name, pattern, text string) {
	file := filepath.Join(s.dir, "work", strings.Replace(name, theManifest, s.manifest(), 1))
	old, err := os.ReadFile(file)
	s.check(err)
	edited := regexp.MustCompile(pattern).
		ReplaceAllString(string(old), strings.Replace(text, "GENERATION", s.generation, 1))
	if edited == string(old) {
		s.t.Fatalf("%s has no %s", name, pattern)
	}
	s.check(os.WriteFile(file, []byte(edited), 0o600))
}

// forge pushes a forgery. A thorough forger also hides that anything was signed, and passes the commit off as efgit's.
func (s *signedSite) forge(f forgery, thorough bool) {
	for name, edit := range f.edits {
		s.edit(name, edit[0], edit[1])
	}
	if !thorough {
		s.git("-C", "work", "commit", "-qam", "Forge")
		s.git("-C", "work", "push", "-q")
		return
	}
	s.edit(theManifest, `(?s)\n\n.*`, "\n")
	s.edit(theLedger, `"signed"`, `"other"`)
	message := fmt.Sprint("Forge\n\nEfgit-Action: restore\nEfgit-Index: ", s.git("-C", "work", "hash-object", theIndex))
	s.git("-C", "work", "commit", "-qam", message)
	s.git("-C", "work", "push", "-q", "origin", "HEAD", "HEAD:refs/efgit/gh-pages")
}

// signedText returns what the key has signed of the manifest at the tip; "" if nothing.
func (s *signedSite) signedText() string {
	opened, err := note.Open(
		[]byte(s.git("-C", "site.git", "show", "gh-pages:"+s.manifest())),
		note.VerifierList(s.public),
	)
	if err != nil {
		return ""
	}
	return opened.Text
}

func TestNoLaterRunSignsAForgery(t *testing.T) {
	t.Parallel()
	publish, correct := []string{"publish", "--db", "game.db"}, []string{"publish", "--db", "game.db", "--correct"}
	nextRuns := []string{"the same database", "a later database", "a rollback", "a correction"}
	site := newSignedSite(t)
	for n, name := range slices.Sorted(maps.Keys(forgeries)) {
		f := forgeries[name]
		for i, next := range nextRuns {
			// The quick suite has each forgery and each next run, and the long run has every pair.
			if i != n%len(nextRuns) && !needs.IsLongRun() {
				continue
			}
			thorough := i%2 != len(name)%2
			t.Run(fmt.Sprint(name, ", then ", next, ", thorough ", thorough), func(t *testing.T) {
				t.Parallel()
				s := site.copyFor(t)
				s.forge(f, thorough)
				if i == 1 {
					s.advance()
				}
				first := [][]string{publish, publish, {"rollback", s.generation, "--to", s.first}, correct}[i]
				for _, command := range [][]string{first, {"restore"}, correct} {
					s.efgit(command...)
					if signed := s.signedText(); strings.Contains(signed, f.mark) {
						t.Fatalf("%s signed the forgery: %s", command, signed)
					}
				}
				if _, ok := s.efgit(publish...); !ok || s.signedText() == "" {
					t.Error("a restore and a correction did not lead back to a signed publication")
				}
			})
		}
	}
}

func TestRestorePutsBackTheSignedBytes(t *testing.T) {
	t.Parallel()
	site := newSignedSite(t)
	for _, name := range []string{"time", "epoch", "patches"} {
		s := site.copyFor(t)
		want := s.signedText()
		s.forge(forgeries[name], false)
		if _, ok := s.efgit("publish", "--db", "game.db"); ok {
			t.Errorf("%s: a publication went on in silence", name)
		}
		if _, ok := s.efgit("restore"); !ok || s.signedText() != want {
			t.Errorf("%s: after a restore the signed manifest is %q, want %q", name, s.signedText(), want)
		}
	}
}
