package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/gitwire"
	"github.com/efgit/efgit/internal/tool/retry"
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

// unanswered is the failure of a request that got no answer.
func unanswered(request *http.Request, err error) error {
	problem := nameOf(request) + ": " + err.Error()
	if gitwire.Untrusted(err) {
		return failure.New(reasonUntrusted, "%s", problem).Suggest(gitwire.TrustAdvice)
	}
	return unavailable(problem)
}

func unavailable(problem string) error {
	return failure.New(reasonUnavailable, "%s", problem).Suggest("Try again later.").MayPass()
}

// turnedDown is the failure of a request that got an error. The advice, which may be empty, is for one that lasts.
func turnedDown(request *http.Request, response *http.Response, advice string) error {
	const tokens = "The forge gets GITHUB_TOKEN if it is GITHUB_SERVER_URL (or github.com), " +
		"or else EFGIT_TOKEN if it is the host of --repo."
	var answer struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&answer) // a proxy's page has no message
	status := response.StatusCode
	message := cmp.Or(answer.Message, http.StatusText(status))
	problem := fmt.Sprintf("%s: HTTP %d: %.300s", nameOf(request), status, message)
	f := failure.New(reasonOther, "%s", problem)
	switch status {
	case http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		f.Wait = waitFor(response.Header, message)
	}
	switch {
	case f.Wait > 0:
		f.Reason = reasonRateLimited
		return f.Suggest("Try again in %s, or raise --retry-for.", f.Wait.Round(time.Second)).MayPass()
	case status == http.StatusTooManyRequests || status >= 500:
		return unavailable(problem)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.Reason = reasonDenied
		f.Fix = "A comment needs `pull-requests: write` (on Gitea, write:issue and read:user), " +
			"and a sweep `pull-requests: read`. " + tokens
	case status == http.StatusNotFound:
		f.Reason = reasonNotFound
		f.Fix = "Check --source-repo and --pr. A private repository is not found without a token. " + tokens
	case status/100 == 3:
		f.Reason, f.Fix = reasonMoved, "Give the repository's present address as --source-repo."
	}
	f.Fix = cmp.Or(advice, f.Fix)
	return f
}

// waitFor follows GitHub's rules for a rate limit, in their order.
func waitFor(header http.Header, message string) time.Duration {
	if wait, ok := retry.After(header); ok {
		return max(wait, time.Second)
	}
	reset, err := strconv.ParseUint(header.Get("X-RateLimit-Reset"), 10, 32)
	if err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return max(retry.Until(time.Unix(int64(reset), 0), header), time.Second)
	}
	if strings.Contains(strings.ToLower(message), "rate limit") {
		return time.Minute
	}
	return 0
}

// Denied reports whether err says that the token is missing or may not do what was asked.
func Denied(err error) bool { return failure.Reason(err) == reasonDenied }

// Unavailable reports whether err says that the forge is not answering now, whatever it is asked.
func Unavailable(err error) bool {
	return slices.Contains([]string{reasonUnavailable, reasonRateLimited, reasonUntrusted}, failure.Reason(err))
}
