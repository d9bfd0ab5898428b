package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

func TestTheDemosSuggestionsRun(t *testing.T) {
	t.Parallel()
	shell, cmd := needs.Program(t, "sh"), efgit("demo", "it's a demo", "--json")
	cmd.Dir = t.TempDir()
	out, err := cmd.Output()
	noError(t, err)
	var report struct {
		Dir  string
		Next []string
	}
	noError(t, json.Unmarshal(out, &report))
	if len(report.Next) < 2 || report.Dir != "it's a demo" || strings.Count(string(out), "\n") != 1 {
		t.Fatalf("it printed %s", out)
	}
	for _, line := range report.Next[1:] { // the first serves until it is interrupted
		next := exec.Command(shell, "-c", line)
		next.Dir = cmd.Dir
		if out, err := next.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", line, err, out)
		}
	}
}

func TestTheDemoTakesAFreeFolderAndEndsByServingItsPage(t *testing.T) {
	t.Parallel()
	cmd := efgit("demo", "--serve")
	cmd.Dir = t.TempDir()
	noError(t, os.Mkdir(filepath.Join(cmd.Dir, "efgit-demo"), 0o777))
	stdout, err := cmd.StdoutPipe()
	noError(t, err)
	noError(t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "serving gh-pages of site.git at "); ok {
			_, err := os.Stat(filepath.Join(cmd.Dir, "efgit-demo-2", "site.git"))
			noError(t, err)
			answer, err := http.Get(url)
			if err != nil {
				t.Fatal(err)
			}
			defer answer.Body.Close()
			if page, _ := io.ReadAll(answer.Body); !strings.Contains(string(page), "efgit-page/") {
				t.Errorf("%s serves %s: %s", url, answer.Status, page)
			}
			return
		}
	}
	t.Error("it printed no URL")
}
