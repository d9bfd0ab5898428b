package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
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
	reason, problem, fix string

	wait    time.Duration // that the forge asks for
	retried bool          // so that retries around retries do not multiply
}

func (e *Error) Error() string { return e.problem }

// Explain returns a stable reason, and what to do next.
func (e *Error) Explain() (reason, fix string) { return e.reason, e.fix }

// unanswered is the Error of a request that got no answer.
func unanswered(request *http.Request, err error) *Error {
	e := &Error{reason: reasonUnavailable, problem: nameOf(request) + ": " + err.Error(), fix: "Try again later."}
	if gitwire.Untrusted(err) {
		e.reason, e.fix = reasonUntrusted, gitwire.TrustAdvice
	}
	return e
}

func turnedDown(request *http.Request, response *http.Response, advice string) *Error {
	const tokens = "The forge gets GITHUB_TOKEN if it is GITHUB_SERVER_URL (or github.com), " +
		"or else EFGIT_TOKEN if it is the host of --repo."
	var answer struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&answer) // a proxy's page has no message
	status := response.StatusCode
	message := cmp.Or(answer.Message, http.StatusText(status))
	e := &Error{reason: reasonOther, problem: fmt.Sprintf("%s: HTTP %d: %.300s", nameOf(request), status, message)}
	switch status {
	case http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		e.wait = waitFor(response.Header, message)
	}
	switch {
	case e.wait > 0:
		e.reason = reasonRateLimited
		advice = fmt.Sprintf("Try again in %s, or raise --retry-for.", e.wait.Round(time.Second))
	case status == http.StatusTooManyRequests || status >= 500:
		e.reason, advice = reasonUnavailable, "Try again later."
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.reason = reasonDenied
		e.fix = "A comment needs `pull-requests: write` (on Gitea, write:issue and read:user), " +
			"and a sweep `pull-requests: read`. " + tokens
	case status == http.StatusNotFound:
		e.reason = reasonNotFound
		e.fix = "Check --source-repo and --pr. A private repository is not found without a token. " + tokens
	case status/100 == 3:
		e.reason, e.fix = reasonMoved, "Give the repository's present address as --source-repo."
	}
	e.fix = cmp.Or(advice, e.fix)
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

// is reports whether err is an Error with one of the reasons.
func is(err error, reasons ...string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(reasons, e.reason)
}

// Denied reports whether err says that the token is missing or may not do what was asked.
func Denied(err error) bool { return is(err, reasonDenied) }

// Unavailable reports whether err says that the forge is not answering now, whatever it is asked.
func Unavailable(err error) bool {
	return is(err, reasonUnavailable, reasonRateLimited, reasonUntrusted)
}
