package gitwire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/efgit/efgit/format"
)

// An sshTransport runs the user's own ssh, once for each request.
type sshTransport struct {
	destination, port, path string
	command                 []string
	program                 string // its bare name
	config                  gitConfig

	once    sync.Once
	options []string
}

var scpAddress = regexp.MustCompile(`^(?:([^/:]*)@)?(?:\[([^\]]+)\]|([^/:\[]+)):([^:].*)$`)

// newSCP reads an address such as git@host:path.
func newSCP(address string, env environment) (transport, error) {
	parts := scpAddress.FindStringSubmatch(address)
	if parts == nil {
		return nil, format.Refuse(format.Usage, "the repository's address is not valid").
			Suggest("Give a URL, USER@HOST:PATH, a remote's name or a path. Git's remote helpers are not supported.")
	}
	return newSSH(parts[1], parts[2]+parts[3], "", parts[4], env)
}

// plainName is what neither ssh nor a ProxyCommand's shell can take for an option or a command.
var plainName = regexp.MustCompile(`^[\pL\pN_.:][\pL\pN_.:@+%=-]*$`)

func newSSH(user, host, port, path string, env environment) (transport, error) {
	if !plainName.MatchString(host) || user != "" && !plainName.MatchString(user) || path == "" || path[0] == '-' {
		return nil, format.Refuse(
			format.Usage,
			"the SSH address has no path, or a user, host or path that could be taken for an option or a command",
		)
	}
	t := &sshTransport{destination: strings.TrimPrefix(user+"@"+host, "@"), port: port, path: path, config: env.config}
	t.program = cmp.Or(os.Getenv("GIT_SSH"), "ssh")
	t.command = []string{t.program}
	if line := strings.TrimSpace(cmp.Or(os.Getenv("GIT_SSH_COMMAND"), env.config.get("core.sshcommand"))); line != "" {
		t.program = strings.Trim(strings.Fields(line)[0], `'"`)
		t.command = []string{"sh", "-c", line + ` "$@"`, "ssh"}
	}
	t.program = strings.TrimSuffix(strings.ToLower(filepath.Base(t.program)), ".exe")
	return t, nil
}

func (t *sshTransport) String() string {
	if t.port == "" {
		return t.destination + ":" + t.path
	}
	at := strings.LastIndexByte(t.destination, '@') + 1
	return "ssh://" + t.destination[:at] + net.JoinHostPort(
		t.destination[at:],
		t.port,
	) + "/" + strings.TrimPrefix(
		t.path,
		"/",
	)
}

func (t *sshTransport) Close() error { return nil }

func (t *sshTransport) ssh(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.command[0], slices.Concat(t.command[1:], args)...)
	cmd.Env = append(os.Environ(), "GIT_PROTOCOL=version=2")
	cmd.WaitDelay = time.Second // a ControlMaster keeps the pipes open
	return cmd
}

// chooseOptions follows git's ssh.variant: a program of an unknown name is OpenSSH if it takes -G.
func (t *sshTransport) chooseOptions(ctx context.Context) {
	variant := cmp.Or(os.Getenv("GIT_SSH_VARIANT"), t.config.get("ssh.variant"), "auto")
	if variant == "auto" {
		variant = t.program
	}
	portFlag := "-p"
	switch variant {
	case "simple":
	case "plink", "putty":
		portFlag = "-P"
	case "tortoiseplink":
		portFlag, t.options = "-P", []string{"-batch"}
	default:
		if variant == "ssh" || t.ssh(ctx, "-G", t.destination).Run() == nil {
			t.options = []string{"-o", "SendEnv=GIT_PROTOCOL"}
		}
	}
	if t.port != "" {
		t.options = append(t.options, portFlag, t.port)
	}
}

func (t *sshTransport) run(ctx context.Context, x exchange) error {
	ctx, dog, stop := watch(ctx, t.config.stallTime())
	defer stop()
	t.once.Do(func() { t.chooseOptions(ctx) })
	quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(t.path) + "'"
	cmd := t.ssh(ctx, slices.Concat(t.options, []string{t.destination, x.service + " " + quoted})...)
	var stderr head
	cmd.Stderr = &stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return fail(
			reasonUnreachable,
			"running ssh: %w",
			err,
		).suggest("Install OpenSSH, or name a program in GIT_SSH_COMMAND.")
	}
	context.AfterFunc(ctx, func() { stdout.Close() }) // killing a shell may leave its ssh running

	p := newPackets(t, dog.reader(stdout))
	a, err := p.advertisement()
	greeted := err == nil
	if greeted {
		err = converse(x, a, p, stdin, dog)
	}
	stalled := context.Cause(ctx)
	stdin.Close()
	const toExit = 3 * time.Second
	dog.timer.Reset(toExit)
	_ = cmd.Wait() // what was read and said tells more than this
	switch {
	case reasonOf(err) != reasonUnreachable:
		return err
	case stalled != nil:
		return unreachable(t, stalled)
	}
	return t.explain(err, oneLine(stderr.text.String()), cmd.ProcessState.ExitCode(), greeted)
}

func converse(x exchange, a *advertisement, p *packets, stdin io.WriteCloser, dog *watchdog) error {
	dog.pause()
	body, err := x.request(a)
	dog.restart()
	if body == nil || err != nil {
		_, _ = io.WriteString(stdin, flush) // a courtesy: it spares the server's log an error
		return err
	}
	// The server may answer before it has read everything. A failed write shows as a failed read.
	go func() { _, _ = io.Copy(stdin, dog.reader(io.NewSectionReader(body, 0, body.Size()))) }()
	return x.reply(p)
}

// explain sorts a connection that ended early. OpenSSH exits with 255 for its own faults, and otherwise as the remote command did.
func (t *sshTransport) explain(err error, words string, exitCode int, greeted bool) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	switch {
	case words == "":
		return err
	case greeted && says("not our ref"):
		return hostError(words)
	case greeted:
	case says("Host key verification failed"):
		return fail(
			reasonUntrusted,
			"%s: %s",
			t,
			words,
		).suggest("Check the host's key, and add it to ~/.ssh/known_hosts.")
	case says("Permission denied (", "Too many authentication failures"):
		return fail(
			reasonCredentials,
			"%s: %s",
			t,
			words,
		).suggest("Give ssh a key that the host knows, in ~/.ssh/config, an agent or GIT_SSH_COMMAND.")
	case says("Name or service not known", "nodename nor servname", "Bad configuration option", "Can't open user config") || exitCode == 126 || exitCode == 127:
		return fail(
			reasonUnreachable,
			"%s: %s",
			t,
			words,
		).suggest("Check the address and ssh's settings, with: git ls-remote %s", t)
	case exitCode != 255:
		return denied(t, words)
	}
	return unreachable(t, errors.New(words))
}

// A head keeps the start of what is written to it.
type head struct{ text bytes.Buffer }

func (h *head) Write(p []byte) (int, error) {
	if h.text.Len() < maxWords {
		h.text.Write(p)
	}
	return len(p), nil
}
