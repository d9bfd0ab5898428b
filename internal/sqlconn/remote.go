package sqlconn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	replyBytes = 256 << 20
	replyTime  = time.Minute
	tries      = 4
)

// A remote is a libSQL server. It keeps no state on the server between
// statements, so each can be sent again after a passing fault.
type remote struct {
	Location
	client http.Client
	socket *websocket.Conn // for ws and wss, once it is open
}

func newRemote(at Location) *remote {
	// A redirect would take the token to a place that nobody named.
	return &remote{
		Location: at,
		client: http.Client{
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

func (r *remote) close() error {
	if r.socket != nil {
		_ = r.socket.CloseNow() // nothing was written, so nothing can be lost
		r.socket = nil
	}
	return nil
}

func (r *remote) query(ctx context.Context, page *Page, _ bool, sql string, args []any) error {
	exchange := r.post
	if strings.HasPrefix(r.server.Scheme, "ws") {
		exchange = r.converse
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval = 200 * time.Millisecond
	answer, err := backoff.Retry(ctx, func() (reply, error) {
		ctx, cancel := context.WithTimeout(ctx, replyTime)
		defer cancel()
		return exchange(ctx, newStatement(sql, args))
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(tries))
	switch {
	case err != nil:
		return err
	case answer.Error != nil:
		return statementError(r.quote(answer.Error.Message))
	case answer.Response.Result == nil:
		return errNotLibSQL
	}
	return answer.Response.Result.copyTo(page)
}

var errNotLibSQL = errors.New("the answer is not that of a libSQL server")

// quote readies a server's words for an error.
func (r *remote) quote(words string) string {
	if r.token != "" {
		words = strings.ReplaceAll(words, r.token, "***")
	}
	return fmt.Sprintf("%.300s", strings.TrimSpace(words))
}

func (r *remote) post(ctx context.Context, s statement) (reply, error) {
	body, err := json.Marshal(object{"requests": []object{{"type": "execute", "stmt": s}, {"type": "close"}}})
	if err != nil {
		return reply{}, backoff.Permanent(err)
	}
	request, err := http.NewRequestWithContext(
		ctx,
		http.MethodPost,
		r.server.JoinPath("v2", "pipeline").String(),
		bytes.NewReader(body),
	)
	if err != nil {
		return reply{}, backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, replyBytes)); err != nil {
		return reply{}, err
	}
	if code := response.StatusCode; code != http.StatusOK {
		err := fmt.Errorf("the server answered %d %s: %s", code, http.StatusText(code), r.quote(string(body)))
		if code < http.StatusInternalServerError && code != http.StatusTooManyRequests {
			err = backoff.Permanent(err)
		}
		return reply{}, err
	}
	var pipeline struct{ Results []reply }
	if json.Unmarshal(body, &pipeline) != nil || len(pipeline.Results) == 0 {
		return reply{}, backoff.Permanent(errNotLibSQL)
	}
	return pipeline.Results[0], nil
}

func (r *remote) converse(ctx context.Context, s statement) (answer reply, err error) {
	if r.socket == nil {
		err = r.dial(ctx)
	}
	if err == nil {
		answer, err = r.send(ctx, socketRequest(object{"type": "execute", "stream_id": 1, "stmt": s}))
	}
	if err != nil {
		_ = r.close()
	}
	return answer, err
}

func (r *remote) dial(ctx context.Context) (err error) {
	options := &websocket.DialOptions{HTTPClient: &r.client, Subprotocols: []string{"hrana2", "hrana1"}}
	if r.socket, _, err = websocket.Dial(
		ctx,
		r.server.String(),
		options,
	); err != nil { //nolint:bodyclose // Dial closes it
		return err
	}
	r.socket.SetReadLimit(replyBytes)
	var token any
	if r.token != "" {
		token = r.token
	}
	for _, message := range []object{{"type": "hello", "jwt": token}, socketRequest(object{"type": "open_stream", "stream_id": 1})} {
		answer, err := r.send(ctx, message)
		if err != nil {
			return err
		}
		if answer.Error != nil {
			return backoff.Permanent(
				fmt.Errorf(
					"the server refused the connection: %s",
					cmp.Or(r.quote(answer.Error.Message), "it gave no reason"),
				),
			)
		}
	}
	return nil
}

// socketRequest uses one id for all, as there is only ever one request in flight.
func socketRequest(request object) object {
	return object{"type": "request", "request_id": 1, "request": request}
}

func (r *remote) send(ctx context.Context, message object) (answer reply, err error) {
	if err = wsjson.Write(ctx, r.socket, message); err == nil {
		err = wsjson.Read(ctx, r.socket, &answer)
	}
	return answer, err
}
