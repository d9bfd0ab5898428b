//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestOneSignalEndsAWaitForAPipe(t *testing.T) {
	for pipe, args := range map[string]string{
		".env":        "publish --db game.db --out site",
		"efgit.toml":  "log",
		"bundle.js":   "identity -p bundle.js",
		"source.json": "identity --source source.json",
	} {
		t.Run(pipe, func(t *testing.T) {
			t.Parallel()
			cmd := efgit(strings.Fields(args)...)
			cmd.Dir = t.TempDir()
			path := filepath.Join(cmd.Dir, pipe)
			noError(t, syscall.Mkfifo(path, 0o600))
			noError(t, cmd.Start())
			stuck := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
			defer stuck.Stop()

			writer, err := os.OpenFile(path, os.O_WRONLY, 0) // returns once efgit has opened it
			noError(t, err)
			defer writer.Close()
			noError(t, cmd.Process.Signal(syscall.SIGTERM))
			_ = cmd.Wait()
			if code := cmd.ProcessState.ExitCode(); code != exitFailed {
				t.Errorf("it ended with %v", cmd.ProcessState)
			}
		})
	}
}
