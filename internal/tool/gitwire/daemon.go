package gitwire

import (
	"cmp"
	"context"
	"io"
	"net"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

const daemonPort = "9418"

// A daemonTransport speaks the protocol of git:// addresses, with one connection for each request.
type daemonTransport struct {
	server
	config gitConfig
}

func (env environment) openDaemon(s server) (store, error) {
	if s.host == "" || s.path == "" || strings.ContainsAny(s.host+s.path, "\x00\n") {
		return nil, invalidURL()
	}
	return env.newRemote(s, daemonTransport{s, env.config})
}

func (t daemonTransport) String() string {
	return "git://" + t.hostAndPort() + "/" + strings.TrimPrefix(t.path, "/")
}

func (t daemonTransport) run(ctx context.Context, x exchange) error {
	ctx, dog := watch(ctx, stallTime(t.config.get("http.lowspeedtime")))
	defer dog.stop()
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(t.host, cmp.Or(t.port, daemonPort)))
	if err != nil {
		return explainNetwork(ctx, t, err)
	}
	context.AfterFunc(ctx, func() { connection.Close() })
	const hello = "%s %s\x00host=%s\x00\x00version=2\x00"
	if err := pktline.NewEncoder(connection).Encodef(hello, x.service, t.path, t.hostAndPort()); err != nil {
		return unreachable(t, err)
	}
	_, err = converse(x, newPackets(t, io.TeeReader(connection, dog)), connection, dog)
	return err
}
