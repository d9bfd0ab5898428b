package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// An Error is a request that the forge turned down, or did not answer.
type Error struct {
	request string
	status  int // zero without an answer
	message string
	wait    time.Duration // that the forge asks for
	retried bool          // so that retries around retries do not multiply
}

func errorOf(request string, response *http.Response, body []byte) *Error {
	var answer struct{ Message string }
	_ = json.Unmarshal(body, &answer) // a proxy's page has no message
	e := &Error{
		request: request,
		status:  response.StatusCode,
		message: cmp.Or(answer.Message, http.StatusText(response.StatusCode)),
	}
	if e.status == http.StatusForbidden || e.status == http.StatusTooManyRequests ||
		e.status == http.StatusServiceUnavailable {
		e.wait = waitFor(response, e.message)
	}
	return e
}

// waitFor follows GitHub's rules for a rate limit, in their order. Times are
// compared with the forge's own clock.
func waitFor(response *http.Response, message string) time.Duration {
	header := response.Header
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(at.Sub(now), time.Second)
	}
	if reset, err := strconv.ParseUint(
		header.Get("X-RateLimit-Reset"),
		10,
		32,
	); err == nil &&
		header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Unix(int64(reset), 0).Sub(now), time.Second)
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
	const tokens = "The forge gets GITHUB_TOKEN if it is GITHUB_SERVER_URL (or github.com), or else EFGIT_TOKEN if it is the host of --repo."
	switch {
	case e.wait > 0:
		return "forge-rate-limited", fmt.Sprintf("Try again in %s, or raise --retry-for.", e.wait.Round(time.Second))
	case e.passing():
		return "forge-unavailable", "Try again later."
	case e.denied():
		return "forge-denied", "A comment needs `pull-requests: write` (on Gitea, write:issue and read:user), and a sweep `pull-requests: read`. " + tokens
	case e.status == http.StatusNotFound:
		return "forge-not-found", "Check --source-repo and --pr. A private repository is not found without a token. " + tokens
	case e.status/100 == 3:
		return "forge-moved", "Give the repository's present address as --source-repo."
	}
	return "forge-error", ""
}

func (e *Error) passing() bool {
	return e.wait > 0 || e.status == 0 || e.status == http.StatusTooManyRequests || e.status >= 500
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
	return ok && e.passing()
}
