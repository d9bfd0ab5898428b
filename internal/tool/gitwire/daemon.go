package gitwire

import (
	"cmp"
	"context"
	"net"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

const daemonPort = "9418"

// A daemonTransport speaks the protocol of git:// addresses, with one connection for each request.
type daemonTransport struct {
	server
	config gitConfig
}

func (env environment) newDaemon(s server) (transport, error) {
	if s.host == "" || s.path == "" || strings.ContainsAny(s.host+s.path, "\x00\n") {
		return nil, invalidURL()
	}
	return &daemonTransport{s, env.config}, nil
}

func (env environment) hasGitProxy() bool {
	return cmp.Or(os.Getenv("GIT_PROXY_COMMAND"), env.config.get("core.gitproxy")) != ""
}

func (t *daemonTransport) authority() string {
	return strings.TrimSuffix(net.JoinHostPort(t.host, t.port), ":")
}

func (t *daemonTransport) String() string {
	return "git://" + t.authority() + "/" + strings.TrimPrefix(t.path, "/")
}

func (t *daemonTransport) Close() error { return nil }

func (t *daemonTransport) run(ctx context.Context, x exchange) error {
	ctx, dog, stop := watch(ctx, stallTime(t.config.get("http.lowspeedtime")))
	defer stop()
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(t.host, cmp.Or(t.port, daemonPort)))
	if err != nil {
		return explainNetwork(ctx, t, err)
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	hello := packp.GitProtoRequest{
		RequestCommand: x.service,
		Pathname:       t.path,
		Host:           t.authority(),
		ExtraParams:    []string{"version=2"},
	}
	if err := hello.Encode(connection); err != nil {
		return unreachable(t, err)
	}
	_, err = converse(x, newPackets(t, dog.reader(connection)), connection, dog)
	return err
}
