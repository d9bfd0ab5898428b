package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/gitwire"
)

// The stable reasons of a forge's failures.
const (
	// reasonRateLimited means that the rate limit of the forge's API outlasted --retry-for.
	reasonRateLimited = "forge-rate-limited"
	// reasonUnavailable means that the forge's API did not answer, or answered with errors.
	reasonUnavailable = "forge-unavailable"
	// reasonUntrusted means that the host's certificate or SSH key is not trusted.
	reasonUntrusted = "untrusted-host"
	// reasonDenied means that the forge's API refused the token.
	reasonDenied = "forge-denied"
	// reasonNotFound means that the forge has no such repository or pull request, or the token may not see it.
	reasonNotFound = "forge-not-found"
	// reasonMoved means that the forge's API redirected a request, as it does for a renamed repository.
	reasonMoved = "forge-moved"
	// reasonOther means that the forge's API turned a request down for another cause, which the message gives.
	reasonOther = "forge-error"
)

// An Error is a request that the forge turned down, or did not answer.
type Error struct {
	request   string
	status    int // zero without an answer
	message   string
	advice    string        // the client's own
	wait      time.Duration // that the forge asks for
	untrusted bool          // its certificate
	retried   bool          // so that retries around retries do not multiply
}

// unanswered is the Error of a request that got no answer.
func unanswered(request *http.Request, err error) *Error {
	return &Error{request: nameOf(request), message: err.Error(), untrusted: gitwire.Untrusted(err)}
}

func turnedDown(request *http.Request, response *http.Response, advice string) *Error {
	var answer struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&answer) // a proxy's page has no message
	e := &Error{request: nameOf(request), status: response.StatusCode, advice: advice}
	e.message = cmp.Or(answer.Message, http.StatusText(e.status))
	switch e.status {
	case http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		e.wait = waitFor(response.Header, e.message)
	}
	return e
}

// waitFor follows GitHub's rules for a rate limit, in their order.
func waitFor(header http.Header, message string) time.Duration {
	if wait, ok := gitwire.RetryAfter(header); ok {
		return max(wait, time.Second)
	}
	reset, err := strconv.ParseUint(header.Get("X-RateLimit-Reset"), 10, 32)
	if err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return max(gitwire.WaitUntil(time.Unix(int64(reset), 0), header), time.Second)
	}
	if strings.Contains(strings.ToLower(message), "rate limit") {
		return time.Minute
	}
	return 0
}

func (e *Error) Error() string {
	if e.status == 0 {
		return e.request + ": " + e.message
	}
	return fmt.Sprintf("%s: HTTP %d: %.300s", e.request, e.status, e.message)
}

// Explain returns a stable reason, and what to do next.
func (e *Error) Explain() (reason, fix string) {
	const tokens = "The forge gets GITHUB_TOKEN if it is GITHUB_SERVER_URL (or github.com), " +
		"or else EFGIT_TOKEN if it is the host of --repo."
	switch {
	case e.untrusted:
		return reasonUntrusted, gitwire.TrustAdvice
	case e.wait > 0:
		return reasonRateLimited, fmt.Sprintf("Try again in %s, or raise --retry-for.", e.wait.Round(time.Second))
	case e.passing():
		return reasonUnavailable, "Try again later."
	case e.denied():
		const needs = "A comment needs `pull-requests: write` (on Gitea, write:issue and read:user), " +
			"and a sweep `pull-requests: read`. "
		return reasonDenied, cmp.Or(e.advice, needs+tokens)
	case e.status == http.StatusNotFound:
		const check = "Check --source-repo and --pr. A private repository is not found without a token. "
		return reasonNotFound, cmp.Or(e.advice, check+tokens)
	case e.status/100 == 3:
		return reasonMoved, cmp.Or(e.advice, "Give the repository's present address as --source-repo.")
	}
	return reasonOther, e.advice
}

func (e *Error) passing() bool {
	dropped := e.status == 0 && !e.untrusted
	return dropped || e.wait > 0 || e.status == http.StatusTooManyRequests || e.status >= 500
}

func (e *Error) denied() bool {
	return e.wait == 0 && (e.status == http.StatusUnauthorized || e.status == http.StatusForbidden)
}

// Denied reports whether err says that the token is missing or may not do what was asked.
func Denied(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.denied()
}

// Unavailable reports whether err says that the forge is not answering now, whatever it is asked.
func Unavailable(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.passing() || e.untrusted)
}
