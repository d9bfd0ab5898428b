package gitwire

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/internal/tool/refusal"
)

// An sshTransport runs the user's own ssh, once for each request.
type sshTransport struct {
	server
	env environment

	once     sync.Once
	words    []string // the program, and its options
	dir      string   // where it runs
	wordsErr error
}

var (
	// plainName is what neither ssh nor a ProxyCommand's shell can take for an option or a command.
	plainName = regexp.MustCompile(`^[\pL\pN_.:][\pL\pN_.:@+%=#~\\-]*\$?$`)
	plainPort = regexp.MustCompile(`^\d*$`)
)

func (env environment) newSSH(s server) (transport, error) {
	plain := plainName.MatchString(s.host) && plainPort.MatchString(s.port) &&
		plainName.MatchString(cmp.Or(s.user, "git"))
	if !plain || s.path == "" || s.path[0] == '-' {
		const problem = "the SSH address has no path, or a user, host or path that could be taken for an option or a command"
		return nil, refusal.New(refusal.Usage, problem)
	}
	return &sshTransport{server: s, env: env}, nil
}

func (t *sshTransport) withUser(host string) string { return strings.TrimPrefix(t.user+"@"+host, "@") }

func (t *sshTransport) String() string {
	if t.port == "" {
		return t.withUser(t.host) + ":" + t.path
	}
	return "ssh://" + t.withUser(net.JoinHostPort(t.host, t.port)) + "/" + strings.TrimPrefix(t.path, "/")
}

func (t *sshTransport) Close() error { return nil }

func (t *sshTransport) run(ctx context.Context, x exchange) error {
	t.once.Do(func() { t.wordsErr = t.chooseProgram(ctx) })
	if t.wordsErr != nil {
		return t.wordsErr
	}
	return runProgram(ctx, t, stallTime(t.env.config.get("http.lowspeedtime")), x)
}

func (t *sshTransport) chooseProgram(ctx context.Context) (err error) {
	name := cmp.Or(os.Getenv("GIT_SSH"), "ssh")
	t.words = []string{name}
	line := strings.TrimSpace(os.Getenv("GIT_SSH_COMMAND"))
	if configured := t.env.config.get("core.sshcommand"); line == "" && configured != "" {
		line, t.dir = configured, configuredPath(ctx, ".")
	}
	if line != "" {
		words, _ := shellquote.Split(line) // a line that only a shell can read has no known name
		name = cmp.Or(words...)
		t.words, err = shellWords(ctx, line)
		if err != nil {
			return err
		}
	}
	variant := cmp.Or(os.Getenv("GIT_SSH_VARIANT"), t.env.config.get("ssh.variant"), "auto")
	if variant == "auto" {
		variant = strings.TrimSuffix(strings.ToLower(filepath.Base(name)), ".exe")
	}
	t.words = append(t.words, t.options(ctx, variant)...)
	return nil
}

// options follows git's ssh.variant: a program of an unknown name is OpenSSH if it takes -G.
func (t *sshTransport) options(ctx context.Context, variant string) (options []string) {
	portFlag := "-p"
	switch variant {
	case "simple":
	case "plink", "putty":
		portFlag = "-P"
	case "tortoiseplink":
		portFlag, options = "-P", []string{"-batch"}
	default:
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if variant == "ssh" || t.ssh(ctx, "-G", t.withUser(t.host)).Run() == nil {
			options = []string{"-o", "SendEnv=GIT_PROTOCOL"}
		}
	}
	if t.port != "" {
		options = append(options, portFlag, t.port)
	}
	return options
}

func (t *sshTransport) ssh(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.words[0], slices.Concat(t.words[1:], args)...)
	cmd.Dir = t.dir
	cmd.Env = append(os.Environ(), "GIT_PROTOCOL=version=2")
	return cmd
}

func (t *sshTransport) command(ctx context.Context, service string) *exec.Cmd {
	// Git always quotes in this way, and hosts that parse the line themselves expect it.
	quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(t.path) + "'"
	return t.ssh(ctx, t.withUser(t.host), cmp.Or(t.env.serviceCommand(service), service)+" "+quoted)
}

// explain goes by OpenSSH, which exits with 255 for its own faults, and otherwise as the remote command did.
func (t *sshTransport) explain(service string, e ending) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.words, phrase) })
	}
	cannotRun := e.exitCode == 126 || e.exitCode == 127
	switch {
	case !e.started:
		return fail(reasonUnreachable, "running ssh: %w", e.err).
			suggest("Install OpenSSH, or name a program in GIT_SSH_COMMAND.")
	case e.words == "":
		return e.err
	case e.greeted && says("not our ref"):
		return hostError(e.words)
	case e.greeted:
		return unreachable(t, errors.New(e.words))
	case says("Host key verification failed"):
		return fail(reasonUntrusted, "%s: %s", t, e.words).
			suggest("Check the host's key, and add it to ~/.ssh/known_hosts.")
	case says("Permission denied (", "Too many authentication failures"):
		return fail(reasonCredentials, "%s: %s", t, e.words).
			suggest("Give ssh a key that the host knows, in ~/.ssh/config, an agent or GIT_SSH_COMMAND.")
	case cannotRun, says("Name or service not known", "nodename nor servname"),
		says("Bad configuration option", "Can't open user config"):
		return fail(reasonUnreachable, "%s: %s", t, e.words).
			suggest("Check the address and ssh's settings, with: git ls-remote %s", t)
	case e.exitCode != 255:
		return denied(t, service, e.words)
	}
	return unreachable(t, errors.New(e.words))
}
