//go:build unix

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// A reader types the tutorial's commands.
type reader struct {
	home, folder string
	env          []string
}

func TestTheTutorialWorksAsItIsTyped(t *testing.T) {
	t.Parallel()
	address, bin := freeAddress(t), t.TempDir()
	_, port, _ := net.SplitHostPort(address)
	page := strings.ReplaceAll(readPage(t, "docs/tutorial.md"), "127.0.0.1:8080", address)
	goFlags := strings.TrimSpace(output(t, ".", "go", "env", "GOFLAGS"))
	r := reader{home: t.TempDir(), folder: needs.Root(t), env: isolated(
		"GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"), "NO_COLOR=1", "EFGIT_PORT="+port,
		"GOFLAGS="+goFlags+" -ldflags=-w", // half of the linker's time goes on debugging information
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com",
		"VITE_PUBLICATION=http://"+address+"/publication.json",
	)}
	typed := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "toml":
			if err := os.WriteFile(filepath.Join(r.folder, "efgit.toml"), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		case strings.HasPrefix(text, "$ npm"):
			t.Run("the app", func(t *testing.T) {
				needs.Program(t, "npm")
				needs.Path(t, "examples/leaderboard/node_modules/vite")
				secondTerminal := reader{home: r.home, folder: needs.Root(t), env: r.env}
				secondTerminal.typeBlock(t, text)
			})
		default:
			typed += r.typeBlock(t, text)
		}
	}
	if typed < 15 {
		t.Errorf("only %d commands were found", typed)
	}
}

// typeBlock runs each command of a console block, and compares what it prints. It returns their number.
func (r *reader) typeBlock(t *testing.T, block string) int {
	steps := strings.Split("\n"+block, "\n$ ")[1:]
	for _, step := range steps {
		line, want, _ := strings.Cut(step, "\n")
		line = strings.ReplaceAll(line, " ~/", " "+r.home+"/")
		switch {
		case strings.HasPrefix(line, "cd "):
			r.folder = strings.TrimPrefix(line, "cd ")
		case strings.HasPrefix(line, "npm ci"):
			// It needs the network, and has been run if Vite is there.
		default:
			r.run(t, line, want)
		}
	}
	return len(steps)
}

func (r *reader) run(t *testing.T, line, want string) {
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd := exec.Command(needs.Program(t, "bash"), "-c", strings.TrimSuffix(line, " &"))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.folder, r.env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	printed := func() string {
		text, _ := os.ReadFile(output.Name())
		return string(text)
	}
	if strings.HasSuffix(line, " &") || strings.HasPrefix(line, "npm run dev") {
		t.Cleanup(func() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
		})
		for deadline := time.Now().Add(time.Minute); !shows(want, printed()) && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
	} else if err := cmd.Wait(); (err != nil) != toldOfProblem.MatchString(want) {
		t.Fatalf("%s ended with %v:\n%s", line, err, printed())
	}
	if !shows(want, printed()) {
		t.Fatalf("%s printed:\n%s\nand the tutorial shows:\n%s", line, printed(), want)
	}
}

var (
	toldOfProblem = regexp.MustCompile(`^(fault|efgit: refused)`)
	// ofOneRun matches what differs between two readers: commit ids, times, ages, epochs and Vite's port.
	ofOneRun = regexp.MustCompile(
		`commit:? [0-9a-f]{12,}|\d{4}-\d\d-\d\dT[\d:]+Z(  [0-9a-f]{12})?|\w+ ago|epoch \d+|localhost:\d+`)
)

// shows reports whether the page shows an output. A line "…" stands for any lines.
func shows(shown, output string) bool {
	steady := func(text string) string { return ofOneRun.ReplaceAllString(strings.TrimSpace(text)+"\n", "*") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(shown)), "…\n", `(.*\n)*`)
	return regexp.MustCompile(`^` + pattern + `$`).MatchString(steady(output))
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
