package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/signature"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/upkeep"
	"github.com/efgit/efgit/testrepos"
)

func TestASeedThatKeepsTheRealOnesPathIsNotSigned(t *testing.T) {
	t.Parallel()
	s := newSignedSite(t)
	folded, err := testrepos.Sample{Path: filepath.Join(s.dir, "logs.db"), Stream: true}.FoldTo(2)
	s.check(err)
	s.efgit("publish", "--db", "logs.db", "--seed")
	s.git("-C", "work", "pull", "-q")

	s.generation = folded.Stream // whose manifest is forged
	const coverage = `"contentHash": "[^"]+",\s*"coverage": \{\s*"fromBlock": \d+`
	earlier := `"contentHash":"sha256:` + strings.Repeat("7", 64) + `","coverage":{"fromBlock":1`
	s.forge(forgery{edits: map[string][2]string{theIndex: {coverage, earlier}}}, true)
	if _, ok := s.efgit("publish", "--db", "logs.db", "--seed"); !ok || s.signedText() != "" {
		t.Errorf("the run succeeded: %t, and signed %q", ok, s.signedText())
	}
}

func TestASiteIsCopiedOnlyWhereItsSignatureHolds(t *testing.T) {
	t.Parallel()
	s := newSignedSite(t)
	startAfresh := func() {
		s.git("-C", "site.git", "update-ref", "-d", "refs/heads/gh-pages")
		s.git("-C", "site.git", "update-ref", "-d", "refs/efgit/gh-pages")
	}
	startAfresh()
	if _, ok := s.efgit("publish", "--from", "work"); !ok || !strings.Contains(s.signedText(), `"epoch":0`) {
		t.Errorf("a sound copy was signed as %q", s.signedText())
	}

	startAfresh()
	epoch := forgeries["epoch"]
	for name, edit := range epoch.edits {
		s.edit(name, edit[0], edit[1])
	}
	if _, ok := s.efgit("publish", "--from", "work"); ok {
		t.Error("a forged copy was published")
	}
	s.edit(theManifest, `(?s)\n\n.*`, "\n")
	if _, ok := s.efgit("publish", "--from", "work"); !ok || strings.Contains(s.signedText(), epoch.mark) {
		t.Errorf("an unsigned copy was signed as %q", s.signedText())
	}
}

func TestAnEpochThatGuessesTheClockIsNotSigned(t *testing.T) {
	t.Parallel()
	s, guess := newSignedSite(t), time.Now().Add(time.Hour)
	epochs := fmt.Sprintf(`"epochs":{"GENERATION":%d},"bytes"`, guess.Unix())
	s.edit(theLedger, `"bytes"`, epochs)
	message := "Forge\n\nEfgit-Action: restore\nEfgit-Index: " + s.git("-C", "work", "hash-object", theIndex)
	s.git("-C", "work", "commit", "-qam", message)
	s.git("-C", "work", "push", "-q", "origin", "HEAD", "HEAD:refs/efgit/gh-pages")

	keys, err := signature.Parse(nil, s.private)
	s.check(err)
	b, err := gitlayout.Open(
		t.Context(),
		gitlayout.Options{Repo: filepath.Join(s.dir, "site.git"), Keys: keys, RealTime: guess},
	)
	s.check(err)
	defer b.Close()
	if _, _, err := upkeep.Restore(t.Context(), b, nil, audit.Losses); format.Reason(err) != signature.Unsigned {
		t.Errorf("the restore gave %v, and the signed manifest is %q", err, s.signedText())
	}
}
