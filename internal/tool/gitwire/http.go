package gitwire

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// An httpTransport speaks git's smart HTTP protocol.
type httpTransport struct {
	env   environment
	given *url.URL // with its userinfo

	mu       sync.Mutex // one request at a time, since each may change what follows
	endpoint *endpoint  // where the last redirect led
	fetches  *advertisement
}

// An endpoint is a repository's URL, with the settings and the one credential that belong to it.
type endpoint struct {
	url        *url.URL // with no userinfo
	client     *http.Transport
	settings   gitConfig
	header     http.Header
	credential credential
}

func (env environment) newHTTP(ctx context.Context, u *url.URL) (transport, error) {
	env.hideUserinfo(u)
	t := &httpTransport{env: env, given: u}
	return t, t.moveTo(ctx, u)
}

func (t *httpTransport) moveTo(ctx context.Context, u *url.URL) error {
	bare := withoutUser(u)
	var user *url.Userinfo
	if sameOwner(origin(t.given), bare) {
		user = t.given.User
	}
	settings := t.env.config.forURLs(user.Username(), bare)
	client, err := t.env.httpClient(ctx, bare, settings)
	if err != nil {
		return err
	}
	header := t.env.headers(ctx, bare, settings)
	credential := t.env.chooseCredential(bare, user, header.Get("Authorization"))
	header.Del("Authorization")
	if credential.header == "" && cmp.Or(settings.get("proactiveauth"), "none") != "none" {
		credential.advance(ctx, nil)
	}
	if t.endpoint != nil {
		t.endpoint.client.CloseIdleConnections()
	}
	t.endpoint = &endpoint{bare, client, settings, header, credential}
	return nil
}

func withoutUser(u *url.URL) *url.URL {
	bare := *u
	bare.User = nil
	return &bare
}

func (t *httpTransport) String() string { return withoutUser(t.given).String() }

func (t *httpTransport) key() string {
	return serverKey(t.given.Hostname(), t.given.Port(), t.given.Path)
}

func (t *httpTransport) Close() error {
	t.endpoint.client.CloseIdleConnections()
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
func (t *httpTransport) call(ctx context.Context, service string, body *io.SectionReader, read replyReader) error {
	const mostHops = 15
	ctx, dog, stop := watch(ctx, stallTime(t.endpoint.settings.get("lowspeedtime")))
	defer stop()
	for range mostHops {
		response, err := t.endpoint.send(ctx, service, body, dog)
		if err != nil {
			return explainNetwork(ctx, t, err)
		}
		if speaksGit(response) {
			t.endpoint.credential.tellHelper(ctx, "approve")
			return readReply(t, response, dog, read)
		}
		err = t.prepareAnotherTry(ctx, service, response)
		response.Body.Close()
		if err != nil {
			return err
		}
	}
	return fail(reasonRedirect, "%s redirects more than %d times", t, mostHops).suggest(giveFinalURL)
}

func speaksGit(response *http.Response) bool {
	isGit := strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-")
	return response.StatusCode == http.StatusOK && isGit
}

func readReply(from *httpTransport, response *http.Response, dog *watchdog, read replyReader) error {
	defer response.Body.Close()
	if err := read(newPackets(from, dog.reader(response.Body))); err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, 1) // reaching the end keeps the connection
	return nil
}

// prepareAnotherTry follows a redirect or finds another login. Any other response is a failure.
func (t *httpTransport) prepareAnotherTry(ctx context.Context, service string, response *http.Response) error {
	if response.StatusCode/100 == 3 {
		return t.follow(ctx, response)
	}
	challenges := response.Header.Values("WWW-Authenticate")
	if response.StatusCode == http.StatusUnauthorized && t.endpoint.credential.advance(ctx, challenges) {
		return nil
	}
	return t.explainStatus(service, response)
}

const giveFinalURL = "Give the repository's final URL."

// follow moves the repository's URL, as git does when its first request is redirected.
func (t *httpTransport) follow(ctx context.Context, response *http.Response) error {
	target, err := response.Location()
	if err != nil {
		return fail(reasonRedirect, "%s answered %s with no valid location", t, response.Status).suggest(giveFinalURL)
	}
	t.env.hideUserinfo(target)
	asked := strings.TrimPrefix(response.Request.URL.Path, strings.TrimSuffix(t.endpoint.url.Path, "/"))
	base, isRepository := strings.CutSuffix(target.Path, asked)
	moved := &url.URL{Scheme: target.Scheme, Host: target.Host, Path: base}
	follows := cmp.Or(t.endpoint.settings.get("followredirects"), "initial")
	switch {
	case !isRepository:
		return fail(reasonRedirect, "%s redirects to %s, which is no repository and may be a login page", t, moved).
			suggest("Check the address, and give a token in EFGIT_TOKEN.")
	case moved.Scheme != "https" && moved.Scheme != t.endpoint.url.Scheme:
		return fail(reasonRedirect, "%s redirects to %s, which is not secure", t, moved).suggest(giveFinalURL)
	case follows != "initial" && !isTrue(follows):
		return fail(reasonRedirect, "%s redirects to %s, and http.followRedirects is false", t, moved).
			suggest(giveFinalURL)
	}
	return t.moveTo(ctx, moved)
}

func (e *endpoint) send(
	ctx context.Context, service string, body *io.SectionReader, dog *watchdog,
) (*http.Response, error) {
	method, path := http.MethodGet, "/info/refs?service="+service
	var content io.Reader
	if body != nil {
		method, path = http.MethodPost, "/"+service
		content = dog.reader(io.NewSectionReader(body, 0, body.Size()))
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(e.url.String(), "/")+path, content)
	if err != nil {
		return nil, err
	}
	request.Header = e.header.Clone()
	request.Host = e.header.Get("Host") // net/http takes it from nowhere else
	if service == uploadPack {
		request.Header.Set("Git-Protocol", "version=2")
	}
	if body != nil {
		request.ContentLength = body.Size()
		request.Header.Set("Content-Type", "application/x-"+service+"-request")
		request.Header.Set("Accept", "application/x-"+service+"-result")
	}
	if e.credential.header != "" {
		request.Header.Set("Authorization", e.credential.header)
	}
	// An http.Client would follow redirects with its own idea of who may see a credential.
	return e.client.RoundTrip(request)
}
