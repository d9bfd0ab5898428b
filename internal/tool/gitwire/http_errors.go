package gitwire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/retry"
)

// TrustAdvice says how to make efgit trust a private certificate authority.
const TrustAdvice = "Name the authority's certificate in git's http.sslCAInfo, or in GIT_SSL_CAINFO."

// leaveToGit is the way round what efgit's own HTTP lacks.
const leaveToGit = "If git can reach it, put https:: before the URL, and efgit goes through git."

// Untrusted reports whether err says that a host's certificate or key is not trusted.
func Untrusted(err error) bool {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	return unverified || failure.Reason(err) == reasonUntrusted
}

func explainNetwork(ctx context.Context, where fmt.Stringer, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	case failure.Reason(err) != "":
		return err
	case Untrusted(err):
		return failure.New(reasonUntrusted, "%s: %w", where, err).Suggest(TrustAdvice)
	case strings.Contains(err.Error(), "tls: certificate required"):
		return failure.New(reasonCredentials, "%s: %w", where, err).
			Suggest("Name a client certificate in git's http.sslCert and http.sslKey.")
	}
	f := unreachable(where, err)
	dns, isDNS := errors.AsType[*net.DNSError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if notTLS || isDNS && dns.IsNotFound {
		f.Passing = false
	}
	return f
}

func (t *httpTransport) explainStatus(service string, response *http.Response) error {
	code, words := response.StatusCode, statusWords(response)
	wait, asksToWait := retry.After(response.Header)
	sent := t.credential.describe()
	challenges := strings.Join(response.Header.Values("WWW-Authenticate"), ", ")
	lacksScheme := says(challenges, "Digest", "NTLM", "Negotiate") && !says(challenges, "Basic", "Bearer")
	lasting := code == http.StatusNotImplemented || code == http.StatusInsufficientStorage
	var f *failure.Failure
	switch {
	case code == http.StatusOK:
		f = noRepository(t, "what answers there is not git's smart HTTP protocol").
			Suggest("Check the address. " + leaveToGit)
	case code == http.StatusTooManyRequests, code == http.StatusForbidden && asksToWait:
		f = failure.New(reasonRateLimited, "%s asks for a pause: %s", t, words).
			Suggest("Publish less often, or raise --retry-for.").
			MayPass()
	case code == http.StatusUnauthorized && lacksScheme:
		f = failure.New(reasonCredentials, "%s wants a kind of login that efgit lacks: %s", t, oneLine(challenges)).
			Suggest(leaveToGit)
	case code == http.StatusUnauthorized:
		f = failure.New(reasonCredentials, "%s wants a valid credential, and was sent %s: %s", t.url, sent, words).
			Suggest("Put a token with %s access in EFGIT_TOKEN (for the first --repo), "+
				"or use SSH, ~/.netrc or git's credential helper.", accessFor(service))
	case code == http.StatusForbidden:
		f = failure.New(reasonForbidden, "%s refused access, and was sent %s: %s", t.url, sent, words).
			Suggest(`Give that credential %s access. In GitHub Actions set "permissions: contents: %[1]s"; `+
				"GITHUB_TOKEN reaches only its own repository.", accessFor(service))
	case code == http.StatusNotFound, code == http.StatusGone:
		f = noRepository(t, words+" (it was sent "+sent+")")
	case code == http.StatusProxyAuthRequired:
		f = proxyRefused(response)
	case code == http.StatusRequestTimeout, code >= http.StatusInternalServerError && !lasting:
		f = hostFault(t, words)
	case service == uploadPack:
		f = failure.New(reasonReadRefused, "%s refused to be read: %s", t, words).
			Suggest("Check that this works: git ls-remote %s", t)
	default:
		f = refused(t, "declined", words)
	}
	f.Wait = wait
	return f
}

// statusWords returns the status, and the host's own words if they are plain text.
func statusWords(response *http.Response) string {
	words := fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxWords)) // the status is enough without it
		words += ": " + oneLine(string(text))
	}
	return strings.TrimSuffix(words, ": ")
}

func proxyRefused(response *http.Response) *failure.Failure {
	return failure.New(reasonCredentials, "the proxy answered HTTP %d", response.StatusCode).
		Suggest("Check that the proxy allows this host, and give its user and password in its URL.")
}
