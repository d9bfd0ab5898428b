package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
)

// soundCuts checks that a directory's index names only whole bodies, and returns each generation's cut.
func soundCuts(dir string) (map[string]int64, error) {
	cuts := map[string]int64{}
	text, err := os.ReadFile(filepath.Join(dir, index.FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return cuts, nil
	}
	ix, unreadable := index.Read(bytes.NewReader(text), format.Limits{})
	if err := errors.Join(err, unreadable); err != nil {
		return nil, err
	}
	for generation, entry := range ix.Snapshots() {
		cuts[generation] = entry.Cut
	}
	for _, body := range ix.Bodies() {
		err = errors.Join(err, wholeBody(filepath.Join(dir, body)))
	}
	return cuts, err
}

func wholeBody(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	document, err := gzip.NewReader(bytes.NewReader(data))
	hash := sha256.New()
	if err == nil {
		_, err = io.Copy(hash, document)
	}
	if _, want, _ := index.ParseName(filepath.Base(path)); err == nil && format.ContentHash(hash.Sum(nil)) != want {
		err = fmt.Errorf("%s does not hash to its name", path)
	}
	return err
}

// onlyWholeFiles checks that a directory holds an index and whole bodies, and nothing else.
func onlyWholeFiles(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != index.FileName {
			err = errors.Join(err, wholeBody(filepath.Join(dir, entry.Name())))
		}
	}
	if err != nil {
		t.Error(err)
	}
}

// killAmidWrite kills a process soon after anyone's temporary file appears in dir, or now
// and then at a random moment before that. It reports whether the process ended well all the same.
func killAmidWrite(cmd *exec.Cmd, dir string, dice *rand.Rand) (acknowledged bool, err error) {
	delay, patience := time.Duration(dice.IntN(2000))*time.Microsecond, time.Minute
	if dice.IntN(4) == 0 {
		patience = time.Duration(dice.IntN(20)) * time.Millisecond
	}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for start := time.Now(); ; {
		select {
		case err := <-ended:
			return err == nil, err
		case <-time.After(200 * time.Microsecond):
		}
		if _, err := os.Stat(filepath.Join(dir, ".efgit.tmp")); err == nil || time.Since(start) > patience {
			time.Sleep(delay)
			_ = cmd.Process.Kill() // it may have ended
			return <-ended == nil, nil
		}
	}
}

func TestOutSurvivesConcurrentWritersAndKills(t *testing.T) {
	t.Parallel()
	writers, hours := needs.Size(3, 6), needs.Size(8, 15)
	out := filepath.Join(t.TempDir(), "site")
	var killed atomic.Int32
	var acknowledged sync.Map
	// nothingLost may run at any moment: a publication was acknowledged before the index is read.
	nothingLost := func() error {
		want := map[string]int64{}
		for generation, cut := range acknowledged.Range {
			want[generation.(string)] = cut.(int64)
		}
		cuts, err := soundCuts(out)
		for generation, cut := range want {
			if cuts[generation] < cut {
				lost := fmt.Errorf("%s was acknowledged at cut %d, and is at %d", generation, cut, cuts[generation])
				err = errors.Join(err, lost)
			}
		}
		return err
	}
	publish := func(sample testrepos.Sample, dice *rand.Rand, kill bool) error {
		folded, err := sample.Advance(1)
		if err != nil {
			return err
		}
		cmd, done := efgit("publish", "--db", sample.Path, "--out", out, "--seed"), true
		if kill {
			done, err = killAmidWrite(cmd, out, dice)
		} else {
			err = cmd.Run()
		}
		if done {
			acknowledged.Store(folded.Generation, folded.Cut)
		} else {
			killed.Add(1)
		}
		return errors.Join(err, nothingLost())
	}
	var group sync.WaitGroup
	for writer := range writers {
		sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db"), Version: writer + 1, Stream: true}
		group.Go(func() {
			dice := rand.New(rand.NewPCG(uint64(writer), 0))
			for hour := 1; hour <= hours; hour++ {
				if err := publish(sample, dice, hour < hours && dice.IntN(2) == 0); err != nil {
					t.Errorf("writer %d, hour %d: %v", writer, hour, err)
				}
			}
		})
	}
	group.Wait()
	if cuts, err := soundCuts(out); err != nil || len(cuts) != writers || killed.Load() == 0 {
		t.Errorf("after %d kills the index has %v, %v", killed.Load(), cuts, err)
	}
	onlyWholeFiles(t, out)
}

// A limit on the size of files fails a write part-way, as a full disk does, and needs no privilege.
func TestOutSurvivesAFullDisk(t *testing.T) {
	t.Parallel()
	shell, out := needs.Program(t, "sh"), t.TempDir()
	sample := testrepos.Sample{Path: filepath.Join(t.TempDir(), "game.db")}
	if _, err := sample.FoldTo(1); err != nil {
		t.Fatal(err)
	}
	before := `{"format": 1, "snapshots": {}, "padding": "` + strings.Repeat("x", 100_000) + `"}`
	if err := os.WriteFile(filepath.Join(out, index.FileName), []byte(before), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, limit := range []struct {
		blocks string
		code   int
		says   string
	}{
		{"0", exitFailed, "file too large"},
		{"1", exitFailed, "file too large"},
		{"20", exitFailed, "cannot write publication.json"},
		{"unlimited", exitDone, "already there"},
	} {
		const limited = `ulimit -f "$0" && exec efgit publish --db "$1" --out "$2"`
		cmd := exec.Command(shell, "-c", limited, limit.blocks, sample.Path, out)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != limit.code || !strings.Contains(string(output), limit.says) {
			t.Errorf("with %s blocks: %s\n%s", limit.blocks, cmd.ProcessState, output)
		}
		after, _ := os.ReadFile(filepath.Join(out, index.FileName))
		if _, err := soundCuts(out); err != nil || (string(after) == before) != (limit.code != exitDone) {
			t.Errorf("with %s blocks the index is wrong: %v", limit.blocks, err)
		}
		onlyWholeFiles(t, out)
	}
}
