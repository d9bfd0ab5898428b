package githost

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// A Gitea is a real forge on loopback, with its SQLite store and its own SSH server.
type Gitea struct {
	URL     string // its API is at URL + "/api/v1"
	SSHPort int
	Admin   User

	tb      testing.TB
	program string
	dir     string
}

// A User is an account on a Gitea.
type User struct {
	Name, Token string
	gitea       *Gitea
}

const giteaSettings = `RUN_MODE = prod
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = %[3]d
SSH_SERVER_HOST_KEYS = %[1]s/host_key
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// StartGitea runs a Gitea until the test ends. It skips the test if gitea is not on PATH.
func StartGitea(tb testing.TB) *Gitea {
	tb.Helper()
	g := &Gitea{tb: tb, program: needs.Program(tb, "gitea")}
	var err error
	g.dir, err = os.MkdirTemp("", "efgit-gitea-") // not tb.TempDir, which another user cannot enter
	g.check(err)
	tb.Cleanup(func() { os.RemoveAll(g.dir) })
	ports := g.freePorts(2)
	g.URL, g.SSHPort = fmt.Sprintf("http://127.0.0.1:%d", ports[0]), ports[1]
	settings := filepath.Join(g.dir, "app.ini")
	g.check(os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, filepath.ToSlash(g.dir), ports[0], ports[1]), 0o600))
	g.check(handOver(g.dir, settings))
	// Left to itself, Gitea spends seconds on an RSA key.
	g.run(g.command(needs.Program(tb, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", g.hostKey()))
	g.run(g.gitea("migrate"))
	g.Admin = g.newUser("owner", "--admin")

	var log bytes.Buffer
	web := g.gitea("web")
	web.Stdout, web.Stderr, web.WaitDelay = &log, &log, time.Second
	g.check(web.Start())
	exited := make(chan struct{})
	go func() { _ = web.Wait(); close(exited) }()
	tb.Cleanup(func() { _ = web.Process.Kill(); <-exited })
	for {
		if response, err := http.Get(g.URL + "/api/healthz"); err == nil {
			response.Body.Close()
			return g
		}
		select {
		case <-exited:
			tb.Fatalf("gitea exited:\n%s", &log)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (g *Gitea) check(err error) {
	g.tb.Helper()
	if err != nil {
		g.tb.Fatal(err)
	}
}

func (g *Gitea) freePorts(count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		g.check(err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func (g *Gitea) hostKey() string { return filepath.Join(g.dir, "host_key") }

// KnownHost returns the line of a known_hosts file for its SSH server.
func (g *Gitea) KnownHost() string {
	key, err := os.ReadFile(g.hostKey() + ".pub")
	g.check(err)
	return fmt.Sprintf("[127.0.0.1]:%d %s", g.SSHPort, key)
}

func (g *Gitea) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = g.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + g.dir, "GITEA_WORK_DIR=" + g.dir}
	dropRoot(cmd)
	return cmd
}

func (g *Gitea) gitea(args ...string) *exec.Cmd {
	return g.command(g.program, append([]string{"--config", filepath.Join(g.dir, "app.ini")}, args...)...)
}

func (g *Gitea) run(cmd *exec.Cmd) []byte {
	g.tb.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		g.tb.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return out
}

// NewUser makes an account, with a token that may do all that the account may.
func (g *Gitea) NewUser(name string) User { return g.newUser(name) }

var giteaToken = regexp.MustCompile(`\b[0-9a-f]{40}\b`)

func (g *Gitea) newUser(name string, flags ...string) User {
	out := g.run(g.gitea(append([]string{
		"admin", "user", "create", "--username", name, "--email", name + "@example.com",
		"--random-password", "--must-change-password=false", "--access-token", "--access-token-scopes", "all",
	}, flags...)...))
	return User{name, string(giteaToken.Find(out)), g}
}

// NewRepository makes an empty private repository, and returns its HTTP URL.
func (u User) NewRepository(name string) string {
	u.gitea.tb.Helper()
	u.Call(http.MethodPost, "/user/repos", map[string]any{"name": name, "private": true}, nil)
	return fmt.Sprintf("%s/%s/%s.git", u.gitea.URL, u.Name, name)
}

// Call sends JSON to a path under /api/v1, and decodes the answer into result unless that is nil. It must succeed.
func (u User) Call(method, path string, body, result any) {
	g := u.gitea
	g.tb.Helper()
	text, err := json.Marshal(body)
	g.check(err)
	request, err := http.NewRequest(method, g.URL+"/api/v1"+path, bytes.NewReader(text))
	g.check(err)
	request.Header.Set("Authorization", "token "+u.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	g.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	g.check(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		g.tb.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	if result != nil {
		g.check(json.Unmarshal(answer, result))
	}
}
