package sqlconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// converse runs a statement over a WebSocket, which is opened again after any failure.
func (r *remote) converse(ctx context.Context, s statement) (answer reply, err error) {
	if r.socket == nil {
		err = r.dial(ctx)
	}
	if err == nil {
		answer, err = r.send(ctx, socketRequest(object{"type": "execute", "stream_id": 1, "stmt": s}))
	}
	if err != nil {
		_ = r.close() // it never fails
	}
	if errors.Is(err, websocket.ErrMessageTooBig) {
		err = backoff.Permanent(errTooLarge)
	}
	return answer, err
}

func (r *remote) dial(ctx context.Context) error {
	options := &websocket.DialOptions{HTTPClient: &r.client, Subprotocols: []string{"hrana2", "hrana1"}}
	socket, _, err := websocket.Dial(ctx, r.server.String(), options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return err
	}
	r.socket = socket
	r.socket.SetReadLimit(replyBytes)
	hello := object{"type": "hello", "jwt": nil}
	if r.token != "" {
		hello["jwt"] = r.token
	}
	for _, message := range []object{hello, socketRequest(object{"type": "open_stream", "stream_id": 1})} {
		answer, err := r.send(ctx, message)
		if err != nil {
			return err
		}
		if answer.Error != nil {
			why := cmp.Or(r.quote(answer.Error.Message), "it gave no reason")
			return backoff.Permanent(fmt.Errorf("the server refused the connection: %s", why))
		}
	}
	return nil
}

// socketRequest uses one id for all, as there is only ever one request in flight.
func socketRequest(request object) object {
	return object{"type": "request", "request_id": 1, "request": request}
}

func (r *remote) send(ctx context.Context, message object) (reply, error) {
	var answer reply
	if err := wsjson.Write(ctx, r.socket, message); err != nil {
		return answer, err
	}
	err := wsjson.Read(ctx, r.socket, &answer)
	return answer, err
}
