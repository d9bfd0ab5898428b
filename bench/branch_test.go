//go:build unix

package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

const hoursInYear = 8760

// hourlyBranch returns a branch that has had so many publications, with a new generation each month.
func hourlyBranch(b *testing.B, publications int) string {
	return branchOf(b, "hourly", publications, func(hour int, now time.Time) index.Offer {
		processor := identity.Processor(fmt.Append(nil, hour/730))
		return emptySnapshot("c4d140b82c4f004d824c59fb46188361", processor, int64(1800*(hour+1)), now)
	})
}

// branchOf returns a bare repository that has had an offer each hour, repacked as a host would.
// It is shared by its name, so write only to a copy.
func branchOf(b *testing.B, name string, publications int, offer func(hour int, now time.Time) index.Offer) string {
	b.Helper()
	repo := filepath.Join(scratch, fmt.Sprintf("%s-%d.git", name, publications))
	if _, err := os.Stat(repo); err == nil {
		return repo
	}
	b.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	now := time.Date(2025, 9, 1, 0, 0, 0, 0, time.UTC)
	succeed(b, testrepos.NewBare(repo))
	// With git on PATH, each of the publications would start several processes.
	path := os.Getenv("PATH")
	b.Setenv("PATH", "")
	branch, err := gitlayout.Open(b.Context(), gitlayout.Options{Repo: repo, Now: func() time.Time { return now }})
	b.Setenv("PATH", path)
	succeed(b, err)
	defer branch.Close()
	for hour := range publications {
		_, err := branch.Publish(b.Context(), offer(hour, now), gitlayout.PublishOptions{})
		succeed(b, err)
		now = now.Add(time.Hour)
	}
	succeed(b, exec.Command("git", "-C", repo, "gc", "--quiet").Run())
	return repo
}

// emptySnapshot offers a snapshot that has no rows.
func emptySnapshot(stream, processor string, cut int64, now time.Time) index.Offer {
	entry := index.Snapshot{
		Stream:    stream,
		Processor: processor,
		Cut:       cut,
		Floor:     cut,
		TakenAt: format.Block{
			Number:    cut,
			Hash:      fmt.Sprintf("0x%x", sha256.Sum256(fmt.Append(nil, cut))),
			Timestamp: now.Unix(),
		},
	}
	const cursorText = `{"context":{"source":[],"config":"h","processor":%q},` +
		`"lastFromBlock":%d,"latestBlock":%[2]d,"lastToBlock":%[2]d,"unconfirmedBlocks":[]}`
	cursor := fmt.Sprintf(cursorText, entry.Processor, cut)
	var body bytes.Buffer
	hash := sha256.New()
	zipped, _ := gzip.NewWriterLevel(&body, gzip.NoCompression)
	head := snapshot.Head{Processor: entry.Processor, TakenAt: entry.TakenAt, Floor: cut, Cursor: cursor}
	document := snapshot.NewWriter(io.MultiWriter(hash, zipped), head, nil)
	_ = errors.Join(document.Block(entry.TakenAt), document.Flush(), zipped.Close()) // to memory
	entry.ContentHash = format.ContentHash(hash.Sum(nil))
	file := index.FileOf(index.StateBody.Name(entry.ContentHash), body.Bytes())
	file.Digest = digest.Sum{}.String()
	return index.Offer{Snapshots: []index.SnapshotOffer{{
		Generation: identity.Generation(stream, entry.Processor), Entry: entry,
		Make:    func(context.Context) (index.File, error) { return file, nil },
		Witness: agreeing{},
	}}}
}

// An agreeing witness is a database that continues whatever was published.
type agreeing struct{}

func (agreeing) Compare(context.Context, index.Source, index.Entry) error { return nil }

func (agreeing) Judge(_ context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	return slices.Repeat([]index.Verdict{index.Agrees}, len(revisions)), nil
}

func newBare(b *testing.B) string {
	repo := filepath.Join(b.TempDir(), "site.git")
	succeed(b, testrepos.NewBare(repo))
	return repo
}

// serveCopy serves a copy of a repository over HTTP, and returns its URL.
func serveCopy(b *testing.B, repo string) (string, *githost.Server) {
	b.Helper()
	server := &githost.Server{Root: b.TempDir()}
	succeed(b, os.CopyFS(filepath.Join(server.Root, "site.git"), os.DirFS(repo)))
	running := server.Start()
	b.Cleanup(running.Close)
	return running.URL + "/site.git", server
}

func succeed(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
