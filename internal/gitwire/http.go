package gitwire

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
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
	header     http.Header
	credential credential
}

func newHTTP(u *url.URL, env environment) (transport, error) {
	t := &httpTransport{env: env, given: u}
	return t, t.moveTo(u)
}

func (t *httpTransport) moveTo(u *url.URL) error {
	bare := withoutUser(u)
	var user *url.Userinfo
	if sameOwner(origin(t.given), bare) {
		user = t.given.User
	}
	settings := t.env.config.forURL(bare, user.Username())
	client, err := t.env.httpClient(bare, settings)
	if err != nil {
		return err
	}
	header := t.env.extraHeaders(settings)
	if t.endpoint != nil {
		t.endpoint.client.CloseIdleConnections()
	}
	t.endpoint = &endpoint{bare, client, header, t.env.chooseCredential(bare, user, header.Get("Authorization"))}
	header.Del("Authorization")
	return nil
}

func withoutUser(u *url.URL) *url.URL {
	bare := *u
	bare.User = nil
	return &bare
}

func (t *httpTransport) String() string { return withoutUser(t.given).String() }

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
			a, err = p.advertisement()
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
	return t.call(ctx, x.service, body, x.reply)
}

// call asks for a service's advertisement or, given a body, posts to it.
func (t *httpTransport) call(
	ctx context.Context,
	service string,
	body *io.SectionReader,
	read func(*packets) error,
) error {
	const mostHops = 10
	ctx, dog, stop := watch(ctx, t.env.config.stallTime())
	defer stop()
	for range mostHops {
		response, err := t.endpoint.send(ctx, service, body, dog)
		if err != nil {
			return t.explainNetwork(ctx, err)
		}
		again, err := t.answer(ctx, response, func() error { return read(newPackets(t, dog.reader(response.Body))) })
		response.Body.Close()
		if !again {
			return err
		}
	}
	return fail(
		reasonRedirect,
		"%s redirects more than %d times",
		t,
		mostHops,
	).suggest("Give the repository's final URL.")
}

// answer deals with a response, and reports whether the request should be made again at once.
func (t *httpTransport) answer(
	ctx context.Context,
	response *http.Response,
	read func() error,
) (again bool, err error) {
	e := t.endpoint
	switch {
	case response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-"):
		e.credential.approve(ctx)
		if err = read(); err == nil {
			_, _ = io.CopyN(io.Discard, response.Body, 1) // reaching the end keeps the connection
		}
		return false, err
	case response.StatusCode/100 == 3:
		err = t.follow(response)
		return err == nil, err
	case response.StatusCode == http.StatusUnauthorized:
		if e.credential.askHelper(ctx, e.url, t.env.Options) {
			return true, nil
		}
		e.credential.reject(ctx)
	}
	return false, t.explainStatus(response)
}

// follow moves the repository's URL, as git does when its first request is redirected.
func (t *httpTransport) follow(response *http.Response) error {
	const advice = "Give the repository's final URL."
	target, err := response.Location()
	if err != nil {
		return fail(reasonRedirect, "%s answered %s with no valid location", t, response.Status).suggest(advice)
	}
	t.env.hideUserinfo(target.User)
	asked := strings.TrimPrefix(response.Request.URL.Path, strings.TrimSuffix(t.endpoint.url.Path, "/"))
	base, ok := strings.CutSuffix(target.Path, asked)
	moved := &url.URL{Scheme: target.Scheme, Host: target.Host, Path: base}
	switch {
	case !ok:
		return fail(
			reasonRedirect,
			"%s redirects to %s, which is no repository and may be a login page",
			t,
			moved,
		).suggest("Check the address, and give a token in EFGIT_TOKEN.")
	case moved.Scheme != "https" && moved.Scheme != t.endpoint.url.Scheme:
		return fail(reasonRedirect, "%s redirects to %s, which is not secure", t, moved).suggest(advice)
	case t.env.config.forURL(t.endpoint.url, "").get("followredirects") == "false":
		return fail(reasonRedirect, "%s redirects to %s, and http.followRedirects is false", t, moved).suggest(advice)
	}
	return t.moveTo(moved)
}

func (e *endpoint) send(
	ctx context.Context,
	service string,
	body *io.SectionReader,
	dog *watchdog,
) (*http.Response, error) {
	base := strings.TrimSuffix(e.url.String(), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/info/refs?service="+service, nil)
	if body != nil {
		request, err = http.NewRequestWithContext(
			ctx,
			http.MethodPost,
			base+"/"+service,
			dog.reader(io.NewSectionReader(body, 0, body.Size())),
		)
	}
	if err != nil {
		return nil, err
	}
	request.Header = e.header.Clone()
	request.Header.Set("User-Agent", "git/efgit") // some hosts serve the protocol only to an agent that starts so
	request.Header.Set("Pragma", "no-cache")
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
