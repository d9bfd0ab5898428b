package gitwire

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func (t *httpTransport) explainNetwork(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fail(
			reasonUntrusted,
			"%s: %w",
			t,
			err,
		).suggest("Name the authority's certificate in git's http.sslCAInfo, or in GIT_SSL_CAINFO.")
	}
	if reasonOf(err) != "" {
		return err
	}
	f := unreachable(t, err)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		f.passing = false
	}
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS {
		f.passing = false
	}
	if strings.Contains(err.Error(), "tls: certificate required") {
		return fail(
			reasonCredentials,
			"%s: %w",
			t,
			err,
		).suggest("Name a client certificate in git's http.sslCert and http.sslKey.")
	}
	return f
}

func (t *httpTransport) explainStatus(response *http.Response) error {
	words := "HTTP " + strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") && response.StatusCode != http.StatusOK {
		if text, _ := io.ReadAll(
			io.LimitReader(response.Body, maxWords),
		); len(
			text,
		) > 0 { // the status is enough without it
			words += ": " + oneLine(string(text))
		}
	}
	wait, asksToWait := retryAfter(response.Header)
	sent := t.endpoint.credential.describe()
	var f *failure
	switch code := response.StatusCode; {
	case code == http.StatusOK:
		f = noRepository(t, "what answers there is not git's smart HTTP protocol")
	case code == http.StatusTooManyRequests, code == http.StatusForbidden && asksToWait:
		f = fail(
			reasonRateLimited,
			"%s asks for a pause: %s",
			t,
			words,
		).mayPass().
			suggest("Publish less often, or raise --retry-for.")
	case code == http.StatusUnauthorized:
		f = fail(reasonCredentials, "%s wants a valid credential, and was sent %s: %s", t.endpoint.url, sent, words).
			suggest("Put a token that may write to the repository in EFGIT_TOKEN (for the first --repo), or use SSH or git's credential helper.")
	case code == http.StatusForbidden:
		f = fail(reasonForbidden, "%s refused access, and was sent %s: %s", t.endpoint.url, sent, words).
			suggest(`Give that credential write access. In GitHub Actions set "permissions: contents: write"; GITHUB_TOKEN reaches only its own repository.`)
	case code == http.StatusNotFound, code == http.StatusGone:
		f = noRepository(t, words+" (it was sent "+sent+")")
	case code == http.StatusProxyAuthRequired:
		f = proxyRefused(response)
	case code == http.StatusRequestTimeout,
		code >= 500 && code != http.StatusNotImplemented && code != http.StatusInsufficientStorage:
		f = hostFault(t, words)
	default:
		f = refused(t, "declined", words)
	}
	f.wait = wait
	return f
}

func proxyRefused(response *http.Response) *failure {
	return fail(reasonCredentials, "the proxy answered HTTP %d", response.StatusCode).
		suggest("Check that the proxy allows this host, and give its user and password in its URL.")
}

// retryAfter reads a number of seconds or a date.
func retryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	return max(time.Until(date), 0), err == nil
}
