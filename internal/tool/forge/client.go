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
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/gitwire"
	"github.com/efgit/efgit/internal/tool/retry"
)

const (
	requestTimeout = 30 * time.Second
	firstPause     = 250 * time.Millisecond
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
	Advice   string // for a request that is turned down; by default that for a pull request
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
	c := &Client{r, access, &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: follow}}
	if c.access.API != "" {
		return c, nil
	}
	var answer struct{ Version string }
	err = c.call(ctx, http.MethodGet, r.Server+giteaAPI+"/version", nil, &answer)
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

// follow is stricter than net/http, which passes a token on to another port or a subdomain, and turns
// a redirected edit into a read that seems to succeed. Only a download may leave the origin, without the token.
func follow(next *http.Request, via []*http.Request) error {
	leaves := origin(next.URL) != origin(via[0].URL)
	isDownload := via[0].Header.Get("Accept") == assetType
	if leaves && !isDownload || next.Method != via[0].Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	if leaves {
		next.Header.Del("Authorization")
	}
	return nil
}

// endpoint returns an address below the repository's in the API.
func (c *Client) endpoint(path string, args ...any) string {
	return c.access.API + "/repos/" + c.repository.Name + fmt.Sprintf(path, args...)
}

func (c *Client) graphQL() string { return strings.TrimSuffix(c.access.API, "/v3") + "/graphql" }

// eachPage decodes every page of a list, and hands it to use.
// It counts the pages itself, so that no link can lead the token to another server.
func eachPage[Page any](ctx context.Context, c *Client, address string, query url.Values, use func(Page)) error {
	const mostPages = 200
	query.Set("per_page", "100")
	for number := 1; number <= mostPages; number++ {
		query.Set("page", strconv.Itoa(number))
		var page Page
		var header http.Header
		err := c.retry(ctx, func() (err error) {
			header, err = c.send(ctx, http.MethodGet, address+"?"+query.Encode(), nil, &page)
			return err
		})
		if err != nil {
			return err
		}
		use(page)
		if !strings.Contains(strings.Join(header.Values("Link"), ","), `rel="next"`) {
			return nil
		}
	}
	return fmt.Errorf("%s has more than %d pages", address, mostPages)
}

// delete removes what has an address. That it is gone already is no error.
func (c *Client) delete(ctx context.Context, address string) error {
	err := c.call(ctx, http.MethodDelete, address, nil, nil)
	if failure.Reason(err) == reasonNotFound {
		return nil
	}
	return err
}

// call makes a request that is safe to repeat.
func (c *Client) call(ctx context.Context, method, address string, body, answer any) error {
	return c.retry(ctx, func() error {
		_, err := c.send(ctx, method, address, body, answer)
		return err
	})
}

// retry repeats an attempt after a rate limit, and a few times after another passing fault.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	policy := retry.Policy{For: c.access.RetryFor, FirstPause: firstPause, MostFaults: mostFaults, Warn: c.access.Warn}
	return policy.Do(ctx, attempt)
}

// send makes one request with a body and an answer in JSON, either of which may be nil.
func (c *Client) send(ctx context.Context, method, address string, body, answer any) (http.Header, error) {
	var content, received bytes.Buffer
	if body != nil {
		_ = json.NewEncoder(&content).Encode(body) // every body is plain data
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &content)
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	header, err := c.exchange(c.http, request, &received, largestAnswer)
	if err != nil || answer == nil {
		return header, err
	}
	if err := json.Unmarshal(received.Bytes(), answer); err != nil {
		return nil, fmt.Errorf("%s: the answer is not that of a forge's API: %w", nameOf(request), err)
	}
	return header, nil
}

// exchange makes one request with the token, and copies the answer to w.
func (c *Client) exchange(client *http.Client, request *http.Request, w io.Writer, limit int64) (http.Header, error) {
	request.Header.Set("Accept", cmp.Or(request.Header.Get("Accept"), "application/vnd.github+json"))
	request.Header.Set("User-Agent", "efgit")
	if c.access.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.access.Token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, unanswered(request, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, turnedDown(request, response, c.access.Advice)
	}
	size, err := io.Copy(w, io.LimitReader(response.Body, limit+1))
	if _, isLocal := errors.AsType[*os.PathError](err); err != nil && !isLocal {
		return nil, unanswered(request, err)
	}
	if size > limit {
		return nil, fmt.Errorf("%s: the answer is larger than %d bytes", nameOf(request), limit)
	}
	return response.Header, err
}

func nameOf(request *http.Request) string { return request.Method + " " + request.URL.Redacted() }
