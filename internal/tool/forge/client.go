package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

const (
	requestTimeout = 30 * time.Second
	mostFaults     = 5
	// Gitea gives all of a pull request's comments in one answer.
	largestAnswer = 64 << 20
	giteaAPI      = "/api/v1"
	enterpriseAPI = "/api/v3"
)

// Access is how to reach a forge. Every member is optional.
type Access struct {
	API      string        // found from the repository's server if empty
	Token    string        // sent to the API's origin alone
	RetryFor time.Duration // how long one request may wait out rate limits and passing faults
	Warn     func(string)
}

// A Client asks a forge about one repository.
type Client struct {
	repository Repository
	access     Access
	http       *http.Client
}

// Open returns a client that connects as git would to that repository.
// For a self-hosted forge whose API is not given, it asks which kind that is.
func Open(ctx context.Context, r Repository, access Access) (*Client, error) {
	access.API = cmp.Or(strings.TrimRight(access.API, "/"), hostedAPI(r.Server))
	transport, err := gitwire.APITransport(ctx, cmp.Or(access.API, r.Server), r.String())
	if err != nil {
		return nil, err
	}
	c := &Client{r, access, &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: followOnOrigin}}
	if c.access.API != "" {
		return c, nil
	}
	var answer struct{ Version string }
	_, err = c.call(ctx, http.MethodGet, r.Server+giteaAPI+"/version", nil, &answer)
	switch {
	case answer.Version != "":
		c.access.API = r.Server + giteaAPI
	case Unavailable(err) || Denied(err):
		return nil, err
	default:
		c.access.API = r.Server + enterpriseAPI
	}
	return c, nil
}

// hostedAPI returns the API of a server that GitHub runs, or "".
func hostedAPI(server string) string {
	if server == gitHub || strings.HasSuffix(server, ".ghe.com") && strings.Count(server, "/") == 2 {
		return strings.Replace(server, "://", "://api.", 1)
	}
	return ""
}

// followOnOrigin is stricter than net/http, which passes a token on to another
// port or a subdomain, and turns a redirected edit into a read that seems to succeed.
func followOnOrigin(next *http.Request, via []*http.Request) error {
	if origin(next.URL) != origin(via[0].URL) || next.Method != via[0].Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

// home returns the repository's address in the API.
func (c *Client) home() string { return c.access.API + "/repos/" + c.repository.Name }

func (c *Client) graphQL() string { return strings.TrimSuffix(c.access.API, "/v3") + "/graphql" }

func (c *Client) endpoint(path string, number int) string {
	return c.home() + fmt.Sprintf(path, number)
}

// listAll returns the items of every page of a list.
func listAll[Page, Item any](
	ctx context.Context, c *Client, address string, query url.Values, itemsOf func(Page) []Item,
) ([]Item, error) {
	const perPage = 100
	query.Set("per_page", strconv.Itoa(perPage))
	var all []Item
	for number := 1; number <= mostPages; number++ {
		query.Set("page", strconv.Itoa(number))
		var page Page
		if _, err := c.call(ctx, http.MethodGet, address+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		items := itemsOf(page)
		all = append(all, items...)
		if len(items) < perPage {
			return all, nil
		}
	}
	return nil, fmt.Errorf("%s has more than %d pages", address, mostPages)
}

// delete removes what has an address. That it is gone already is no error.
func (c *Client) delete(ctx context.Context, address string) error {
	_, err := c.call(ctx, http.MethodDelete, address, nil, nil)
	if e, ok := errors.AsType[*Error](err); ok && e.status == http.StatusNotFound {
		return nil
	}
	return err
}

// call makes a request that is safe to repeat.
func (c *Client) call(ctx context.Context, method, address string, body, answer any) (http.Header, error) {
	var header http.Header
	err := c.retry(ctx, func() (err error) {
		header, err = c.send(ctx, method, address, body, answer)
		return err
	})
	return header, err
}

// retry repeats an attempt after a rate limit, and a few times after another
// passing fault. A wait that would outlast RetryFor is not begun.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	var last error
	faults := 0
	try := func() (struct{}, error) {
		last = attempt()
		e, _ := errors.AsType[*Error](last)
		if e == nil || !e.passing() || e.retried {
			return struct{}{}, backoff.Permanent(last)
		}
		if e.wait > 0 {
			return struct{}{}, &backoff.RetryAfterError{Duration: e.wait}
		}
		faults++
		if faults == mostFaults {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}
	warn := func(_ error, wait time.Duration) {
		if c.access.Warn != nil {
			c.access.Warn(fmt.Sprintf("%v; trying again in %s", last, wait.Round(100*time.Millisecond)))
		}
	}
	_, err := backoff.Retry(ctx, try, backoff.WithMaxElapsedTime(max(c.access.RetryFor, 1)), backoff.WithNotify(warn))
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if e, ok := errors.AsType[*Error](last); ok {
		e.retried = true
	}
	return last
}

func (c *Client) send(ctx context.Context, method, address string, body, answer any) (http.Header, error) {
	request, err := c.newRequest(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	what := method + " " + request.URL.Redacted()
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unanswered(what, errors.Unwrap(err))
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	switch {
	case err != nil:
		return nil, unanswered(what, err)
	case response.StatusCode/100 != 2:
		return nil, errorOf(what, response, data)
	case len(data) > largestAnswer:
		return nil, fmt.Errorf("%s: the answer is larger than %d bytes", what, largestAnswer)
	case answer == nil:
		return response.Header, nil
	}
	if err := json.Unmarshal(data, answer); err != nil {
		return nil, fmt.Errorf("%s: the answer is not that of a forge's API: %w", what, err)
	}
	return response.Header, nil
}

func (c *Client) newRequest(ctx context.Context, method, address string, body any) (*http.Request, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("User-Agent", "efgit")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.access.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.access.Token)
	}
	return request, nil
}
