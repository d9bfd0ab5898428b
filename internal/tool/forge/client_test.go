package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/testkit/forgetest"
	"github.com/efgit/efgit/internal/tool/failure"
)

const pr = 7

func connect(t *testing.T, token string) (*forgetest.GitHub, *Client) {
	t.Helper()
	github := forgetest.NewGitHub()
	t.Cleanup(github.Close)
	github.SetPullRequest(pr, forgetest.PullRequest{})
	access := Access{Token: token, RetryFor: 30 * time.Second}
	client, err := Open(t.Context(), Repository{github.URL, forgetest.Repository}, access)
	if err != nil {
		t.Fatal(err)
	}
	return github, client
}

func keep(t *testing.T, client *Client, topic, text string) {
	t.Helper()
	address, err := client.KeepComment(t.Context(), pr, topic, text)
	if err != nil || !strings.Contains(address, "#issuecomment-") {
		t.Fatalf("the comment is at %q: %v", address, err)
	}
}

func count(github *forgetest.GitHub, part string) int {
	return len(slices.DeleteFunc(github.Requests(), func(line string) bool { return !strings.Contains(line, part) }))
}

func refusal(status int, message string, header ...string) forgetest.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		forgetest.Refuse(w, status, message)
	}
}

func TestOnlyItsOwnCommentIsEditedAmongHundreds(t *testing.T) {
	for _, token := range []string{forgetest.UserToken, forgetest.JobToken, forgetest.AppToken} {
		t.Run(token, func(t *testing.T) {
			github, client := connect(t, token)
			for i := range 250 {
				author := []string{"stranger", "reviewer[bot]", "deployer", "github-actions"}[i%4]
				copied := forgetest.Comment{PullRequest: pr, Author: author, Body: "<!-- efgit pr-7 -->\ncopied"}
				github.AddComment(copied)
			}
			keep(t, client, "pr-70", "another topic")
			before := github.Comments()
			for _, text := range []string{"first", "second", "second"} {
				keep(t, client, "pr-7", text)
			}
			after := github.Comments()
			if len(after) != len(before)+1 || !slices.Equal(after[:len(before)], before) ||
				after[len(before)].Body != "<!-- efgit pr-7 -->\nsecond" {
				t.Errorf("%d comments became %d, ending in %+v", len(before), len(after), after[len(after)-1])
			}
			if edits, lastPages := count(github, "PATCH"), count(github, "?page=3"); edits != 1 || lastPages != 4 {
				t.Errorf("%d edits and %d reads of the third page; want 1 and 4", edits, lastPages)
			}
		})
	}
}

func TestAJobKnowsItsCommentWithoutGraphQL(t *testing.T) {
	github, client := connect(t, forgetest.JobToken)
	keep(t, client, "topic", "first")
	github.FailOnce("graphql", refusal(http.StatusNotFound, "Not Found"))
	keep(t, client, "topic", "second")
	if comments := github.Comments(); len(comments) != 1 {
		t.Errorf("the comments are %+v", comments)
	}
}

func TestAPostWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	t.Parallel()
	github, client := connect(t, forgetest.JobToken)
	github.FailOnce("POST /api/v3/repos", func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		serve.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	})
	keep(t, client, "topic", "text")
	if comments := github.Comments(); len(comments) != 1 {
		t.Errorf("the comments are %+v", comments)
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	// The forge's clock is years behind ours.
	then := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	date, reset := then.Format(http.TimeFormat), then.Add(time.Second)
	for name, limit := range map[string]forgetest.Fault{
		"secondary": refusal(http.StatusForbidden, "You have exceeded a secondary rate limit", "Retry-After", "1"),
		"until":     refusal(http.StatusTooManyRequests, "", "Date", date, "Retry-After", reset.Format(http.TimeFormat)),
		"primary": refusal(http.StatusForbidden, "API rate limit exceeded", "Date", date,
			"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			github, client := connect(t, forgetest.UserToken)
			github.FailOnce("POST", limit)
			start := time.Now()
			keep(t, client, "topic", "text")
			if waited := time.Since(start); waited < time.Second || len(github.Comments()) != 1 {
				t.Errorf("after %s the comments are %+v", waited, github.Comments())
			}
		})
	}
}

func TestFaultsThatAreNotRetried(t *testing.T) {
	inAnHour := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	endsLate := refusal(http.StatusForbidden, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", inAnHour)
	noHeader := refusal(http.StatusForbidden, "You have exceeded a secondary rate limit")
	moved := refusal(http.StatusMovedPermanently, "", "Location", "/api/v3/repositories/1/issues/7/comments")
	for _, c := range []struct {
		name, token, reason string
		fault               forgetest.Fault
	}{
		{"a fork's token", forgetest.ForkToken, "forge-denied", nil},
		{"a limit that ends too late", forgetest.JobToken, "forge-rate-limited", endsLate},
		{"a limit with no header, which lasts a minute", forgetest.JobToken, "forge-rate-limited", noHeader},
		{"a redirect that would make a read of a write", forgetest.JobToken, "forge-moved", moved},
	} {
		github, client := connect(t, c.token)
		if c.fault != nil {
			github.FailOnce("POST /api/v3/repos", c.fault)
		}
		_, err := client.KeepComment(t.Context(), pr, "topic", "text")
		posts := count(github, "POST /api/v3/repos")
		if failure.Reason(err) != c.reason || Denied(err) != (c.reason == "forge-denied") || posts != 1 {
			t.Errorf("%s: %s after %d posts; want %s after one", c.name, failure.Reason(err), posts, c.reason)
		}
	}
}

func TestNoRequestLeavesTheAPIsOrigin(t *testing.T) {
	elsewhere := forgetest.NewGitHub()
	defer elsewhere.Close()
	for name, fault := range map[string]forgetest.Fault{
		"a redirect": refusal(http.StatusTemporaryRedirect, "", "Location", elsewhere.URL),
		"a link": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Link", "<"+elsewhere.URL+`>; rel="next"`)
			fmt.Fprint(w, "[]")
		},
	} {
		github, client := connect(t, forgetest.UserToken)
		github.FailOnce("per_page", fault)
		_, err := client.KeepComment(t.Context(), pr, "topic", "text")
		// A link says only that there is another page, which the API's own origin is asked for.
		wantComments := map[string]int{"a redirect": 0, "a link": 1}[name]
		if (err == nil) != (wantComments == 1) || len(github.Comments()) != wantComments {
			t.Errorf("%s: %v, with the comments %+v", name, err, github.Comments())
		}
		if seen := elsewhere.Requests(); len(seen) > 0 {
			t.Errorf("%s: the other server saw %q", name, seen)
		}
	}
}

func TestASilentForgeTimesOut(t *testing.T) {
	github, client := connect(t, "")
	client.http.Timeout, client.access.RetryFor = 50*time.Millisecond, 0
	github.FailOnce("pulls", func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	if _, err := client.PullRequest(t.Context(), pr); failure.Reason(err) != "forge-unavailable" {
		t.Errorf("got %v", err)
	}
}

func TestPullRequest(t *testing.T) {
	github, client := connect(t, "")
	if p, err := client.PullRequest(t.Context(), pr); err != nil || p.Closed() || p.FromFork() {
		t.Errorf("an open one is %+v, %v", p, err)
	}
	closedAt := time.Date(2026, 9, 27, 12, 0, 0, 0, time.UTC)
	github.SetPullRequest(8, forgetest.PullRequest{ClosedAt: closedAt, FromFork: true})
	github.FailOnce("pulls/7", refusal(http.StatusMovedPermanently, "", "Location", "8"))
	p, err := client.PullRequest(t.Context(), pr)
	if err != nil || !p.Closed() || !p.ClosedAt.Equal(closedAt) || !p.FromFork() {
		t.Errorf("a fork's closed one, behind a redirect, is %+v, %v", p, err)
	}
	if _, err := client.PullRequest(t.Context(), 9); failure.Reason(err) != "forge-not-found" {
		t.Errorf("a missing one gives %v", err)
	}
	for _, answer := range []string{`{}`, `{"state":"closed","closed_at":null}`, `<html>Sign in</html>`} {
		github.FailOnce("pulls", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, answer) })
		if p, err := client.PullRequest(t.Context(), pr); err == nil {
			t.Errorf("%s is taken for %+v", answer, p)
		}
	}
}

func TestAClientsOwnAdviceIsForWhatIsTurnedDown(t *testing.T) {
	github, client := connect(t, "")
	client.access.Advice, client.access.RetryFor = "Give the job more.", 0
	for status, want := range map[int]string{403: "Give the job more.", 404: "Give the job more.", 502: "Try again later."} {
		github.FailOnce("pulls", refusal(status, ""))
		_, err := client.PullRequest(t.Context(), pr)
		if fix := format.Explain(err).Fix; fix != want {
			t.Errorf("HTTP %d gives the advice %q, want %q", status, fix, want)
		}
	}
}
