package gitwire

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/internal/tool/failure"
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

// isPlainName reports whether neither ssh nor a ProxyCommand's shell can take a name for an option or a command.
func isPlainName(name string) bool {
	name = strings.TrimSuffix(name, "$") // as a machine's account has on Windows
	for i, r := range name {
		anywhere := unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune("_.:", r)
		if !anywhere && (i == 0 || !strings.ContainsRune(`@+%=#~\-`, r)) {
			return false
		}
	}
	return name != ""
}

func (env environment) openSSH(s server) (store, error) {
	plain := isPlainName(s.host) && isPlainName(cmp.Or(s.user, "git")) && strings.Trim(s.port, "0123456789") == ""
	if !plain || s.path == "" || s.path[0] == '-' {
		const problem = "the SSH address has no path, or a user, host or path that could be taken for an option or a command"
		return nil, refusal.New(refusal.Usage, problem)
	}
	return env.newRemote(s, &sshTransport{server: s, env: env})
}

func (t *sshTransport) withUser(host string) string { return strings.TrimPrefix(t.user+"@"+host, "@") }

func (t *sshTransport) String() string {
	if t.port == "" {
		return t.withUser(t.host) + ":" + t.path
	}
	return "ssh://" + t.withUser(t.hostAndPort()) + "/" + strings.TrimPrefix(t.path, "/")
}

func (t *sshTransport) run(ctx context.Context, x exchange) error {
	t.once.Do(func() { t.wordsErr = t.chooseProgram(ctx) })
	if t.wordsErr != nil {
		return t.wordsErr
	}
	ctx, dog := watch(ctx, stallTime(t.env.config.get("http.lowspeedtime")))
	defer dog.stop()
	// Git always quotes in this way, and hosts that parse the line themselves expect it.
	quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(t.path) + "'"
	cmd := t.ssh(ctx, t.withUser(t.host), cmp.Or(t.env.serviceCommand(x.service), x.service)+" "+quoted)
	err := runProgram(ctx, t, cmd, dog, x)
	if e, ok := errors.AsType[ending](err); ok {
		return t.explain(x.service, e)
	}
	return err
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

// explain goes by OpenSSH, which exits with 255 for its own faults, and otherwise as the remote command did.
func (t *sshTransport) explain(service string, e ending) error {
	cannotRun := e.exitCode == 126 || e.exitCode == 127
	switch {
	case !e.started:
		return failure.New(reasonUnreachable, "running ssh: %w", e.error).
			Suggest("Install OpenSSH, or name a program in GIT_SSH_COMMAND.")
	case e.words == "":
		return e.error
	case e.greeted && says(e.words, "not our ref"):
		return hostError(e.words)
	case e.greeted:
	case says(e.words, "Host key verification failed"):
		return failure.New(reasonUntrusted, "%s: %s", t, e.words).
			Suggest("Check the host's key, and add it to ~/.ssh/known_hosts.")
	case says(e.words, "Permission denied (", "Too many authentication failures"):
		return failure.New(reasonCredentials, "%s: %s", t, e.words).
			Suggest("Give ssh a key that the host knows, in ~/.ssh/config, an agent or GIT_SSH_COMMAND.")
	case cannotRun, says(e.words, "Name or service not known", "nodename nor servname"),
		says(e.words, "Bad configuration option", "Can't open user config"):
		return failure.New(reasonUnreachable, "%s: %s", t, e.words).
			Suggest("Check the address and ssh's settings, with: git ls-remote %s", t)
	case e.exitCode != 255:
		return denied(t, service, e.words)
	}
	return unreachable(t, errors.New(e.words))
}
