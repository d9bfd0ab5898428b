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
)

const (
	replyBytes = 256 << 20
	replyTime  = time.Minute
	tries      = 4

	// responseTooLarge is a server's code for a response past its cap, which is 10 MB by default.
	responseTooLarge = "RESPONSE_TOO_LARGE"
)

// A remote is a libSQL server. It keeps no state on the server between
// statements, so each can be sent again after a passing fault.
type remote struct {
	Location
	client http.Client
	socket *websocket.Conn // for ws and wss, once it is open
	parts  map[string]int  // how many rows to ask for at once, of each statement that has given too much
}

func newRemote(at Location) *remote {
	// A redirect would take the token to a place that nobody named.
	return &remote{
		Location: at,
		parts:    map[string]int{},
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

func (r *remote) query(ctx context.Context, page *Page, whole bool, sql string, args []any) error {
	const firstPart, largestPart = 1024, 1 << 16
	page.reset(0)
	for {
		part, statement := r.parts[sql], sql
		if part > 0 {
			statement = fmt.Sprintf("SELECT * FROM (%s) LIMIT %d OFFSET %d", sql, part, page.Len())
		}
		result, err := r.execute(ctx, statement, args)
		if errors.Is(err, errTooLarge) && part != 1 {
			r.parts[sql] = cmp.Or(part/2, firstPart)
			continue
		}
		if err != nil {
			return err
		}
		if err := result.appendTo(page); err != nil || part == 0 {
			return err
		}
		// The parts grow again, so that a few wide rows do not slow the rest of a table.
		r.parts[sql] = min(part+part/8+1, largestPart)
		if !whole || len(result.Rows) < part {
			return nil
		}
	}
}

var errTooLarge = errors.New("one row is more than the server sends in a response: raise its --max-response-size")

// execute runs one statement, and tries again after a passing fault.
func (r *remote) execute(ctx context.Context, sql string, args []any) (*result, error) {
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
		return nil, err
	case answer.Error != nil && answer.Error.Code == responseTooLarge:
		return nil, errTooLarge
	case answer.Error != nil:
		return nil, statementError(r.quote(answer.Error.Message))
	case answer.Response.Result == nil:
		return nil, errNotLibSQL
	}
	return answer.Response.Result, nil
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
	endpoint := r.server.JoinPath("v2", "pipeline").String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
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
	body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, replyBytes))
	if _, pastOurCap := errors.AsType[*http.MaxBytesError](err); pastOurCap {
		return reply{}, backoff.Permanent(errTooLarge)
	}
	if err != nil {
		return reply{}, err
	}
	if code := response.StatusCode; code != http.StatusOK {
		// A host may fail the whole request, and not the statement.
		if code == http.StatusRequestEntityTooLarge || bytes.Contains(body, []byte(responseTooLarge)) {
			return reply{}, backoff.Permanent(errTooLarge)
		}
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
