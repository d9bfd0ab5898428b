package gitwire

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/scratch"
)

// An httpTransport speaks git's smart HTTP protocol.
type httpTransport struct {
	env   environment
	given *url.URL // with its userinfo

	mu      sync.Mutex // one request at a time, since each may change what follows
	fetches *advertisement

	// Where the last redirect led, and the settings and the one credential that belong there.
	url        *url.URL // with no userinfo
	client     *http.Transport
	settings   gitConfig
	header     http.Header
	credential credential
}

func (env environment) openHTTP(ctx context.Context, address string) (store, error) {
	u, ok := parseHTTP(address)
	if !ok {
		return nil, invalidURL()
	}
	env.hideUserinfo(u)
	t := &httpTransport{env: env, given: u}
	if err := t.moveTo(ctx, withoutUser(u)); err != nil {
		return nil, err
	}
	return env.newRemote(server{host: u.Hostname(), port: u.Port(), path: u.Path}, t)
}

func (t *httpTransport) moveTo(ctx context.Context, u *url.URL) error {
	var user *url.Userinfo
	if sameOwner(origin(t.given), u) {
		user = t.given.User
	}
	settings := t.env.config.forURLs(user.Username(), u)
	client, err := t.env.httpClient(ctx, u, settings)
	if err != nil {
		return err
	}
	t.url, t.client, t.settings = u, client, settings
	t.header = t.env.headers(ctx, u, settings)
	t.credential = t.env.chooseCredential(u, user, t.header.Get("Authorization"))
	t.header.Del("Authorization")
	if t.credential.header == "" && cmp.Or(settings.get("proactiveauth"), "none") != "none" {
		t.credential.advance(ctx, nil)
	}
	return nil
}

func withoutUser(u *url.URL) *url.URL {
	bare := *u
	bare.User = nil
	return &bare
}

func (t *httpTransport) String() string { return withoutUser(t.given).String() }

func (t *httpTransport) Close() error {
	t.client.CloseIdleConnections()
	return nil
}

func (t *httpTransport) run(ctx context.Context, x exchange) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := t.fetches
	if a == nil || x.service != uploadPack {
		err := t.call(ctx, x.service, nil, func(p *packets) (err error) {
			a, err = p.advertisement(x.service)
			return err
		})
		if err != nil {
			return err
		}
		if a.v2 {
			t.fetches = a // it lists no refs, so it stays true
		}
	}
	body, err := x.request(a)
	if body == nil || err != nil {
		return err
	}
	return t.post(ctx, x, body)
}

// post writes a request to a file first, so that it has a length and can be sent again with another login.
func (t *httpTransport) post(ctx context.Context, x exchange, body requestBody) error {
	file, err := scratch.New()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := body(file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return t.call(ctx, x.service, io.NewSectionReader(file, 0, size), x.reply)
}

// call asks for a service's advertisement or, given a body, posts to it.
func (t *httpTransport) call(
	ctx context.Context,
	service string,
	body *io.SectionReader,
	read func(*packets) error,
) error {
	const mostHops = 15
	ctx, dog := watch(ctx, stallTime(t.settings.get("lowspeedtime")))
	defer dog.stop()
	for range mostHops {
		response, err := t.send(ctx, service, body, dog)
		if err != nil {
			return explainNetwork(ctx, t, err)
		}
		isGit := strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-")
		answered := response.StatusCode == http.StatusOK && isGit
		if answered {
			t.credential.tellHelper(ctx, "approve")
			err = read(newPackets(t, io.TeeReader(response.Body, dog)))
			if err == nil {
				_, _ = io.CopyN(io.Discard, response.Body, 1) // reaching the end keeps the connection
			}
		} else {
			err = t.prepareAnotherTry(ctx, service, response)
		}
		response.Body.Close()
		if answered || err != nil {
			return err
		}
	}
	return failure.New(reasonRedirect, "%s redirects more than %d times", t, mostHops).Suggest(giveFinalURL)
}

// prepareAnotherTry follows a redirect or finds another login. Any other response is a failure.
func (t *httpTransport) prepareAnotherTry(ctx context.Context, service string, response *http.Response) error {
	if response.StatusCode/100 == 3 {
		return t.follow(ctx, response)
	}
	challenges := response.Header.Values("WWW-Authenticate")
	if response.StatusCode == http.StatusUnauthorized && t.credential.advance(ctx, challenges) {
		return nil
	}
	return t.explainStatus(service, response)
}

const giveFinalURL = "Give the repository's final URL."

// follow moves the repository's URL, as git does when its first request is redirected.
func (t *httpTransport) follow(ctx context.Context, response *http.Response) error {
	target, err := response.Location()
	if err != nil {
		return failure.New(reasonRedirect, "%s answered %s with no valid location", t, response.Status).
			Suggest(giveFinalURL)
	}
	t.env.hideUserinfo(target)
	asked := strings.TrimPrefix(response.Request.URL.Path, strings.TrimSuffix(t.url.Path, "/"))
	base, isRepository := strings.CutSuffix(target.Path, asked)
	moved := &url.URL{Scheme: target.Scheme, Host: target.Host, Path: base}
	follows := cmp.Or(t.settings.get("followredirects"), "initial")
	switch {
	case !isRepository:
		const problem = "%s redirects to %s, which is no repository and may be a login page"
		return failure.New(reasonRedirect, problem, t, moved).
			Suggest("Check the address, and give a token in EFGIT_TOKEN.")
	case moved.Scheme != "https" && moved.Scheme != t.url.Scheme:
		return failure.New(reasonRedirect, "%s redirects to %s, which is not secure", t, moved).Suggest(giveFinalURL)
	case follows != "initial" && !isTrue(follows):
		return failure.New(reasonRedirect, "%s redirects to %s, and http.followRedirects is false", t, moved).
			Suggest(giveFinalURL)
	}
	t.client.CloseIdleConnections()
	return t.moveTo(ctx, moved)
}

func (t *httpTransport) send(
	ctx context.Context, service string, body *io.SectionReader, dog watchdog,
) (*http.Response, error) {
	method, path := http.MethodGet, "/info/refs?service="+service
	var content io.Reader
	if body != nil {
		method, path = http.MethodPost, "/"+service
		content = io.TeeReader(io.NewSectionReader(body, 0, body.Size()), dog)
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(t.url.String(), "/")+path, content)
	if err != nil {
		return nil, err
	}
	request.Header = t.header.Clone()
	request.Host = t.header.Get("Host") // net/http takes it from nowhere else
	if service == uploadPack {
		request.Header.Set("Git-Protocol", "version=2")
	}
	if body != nil {
		request.ContentLength = body.Size()
		request.Header.Set("Content-Type", "application/x-"+service+"-request")
		request.Header.Set("Accept", "application/x-"+service+"-result")
	}
	if t.credential.header != "" {
		request.Header.Set("Authorization", t.credential.header)
	}
	// An http.Client would follow redirects with its own idea of who may see a credential.
	return t.client.RoundTrip(request)
}
