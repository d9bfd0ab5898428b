// Package forgetest serves, on loopback, the part of GitHub's API that efgit
// uses, as GitHub's documentation describes it.
package forgetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// Repository is the one repository that the server has.
const Repository = "acme/game"

// The tokens that the server knows.
const (
	UserToken = "ghp_token_of_maintainer"
	JobToken  = "ghs_token_of_a_job"
	AppToken  = "ghs_token_of_an_app"
	ForkToken = "ghs_token_of_a_forks_job" // read-only
)

var logins = map[string]string{
	UserToken: "maintainer",
	JobToken:  "github-actions[bot]",
	AppToken:  "deployer[bot]",
	ForkToken: "github-actions[bot]",
}

// A Comment is one on a pull request.
type Comment struct {
	PullRequest  int
	Author, Body string
}

// A PullRequest is open unless it has a closing time.
type PullRequest struct {
	ClosedAt time.Time
	FromFork bool
}

// GitHub is a GitHub Enterprise Server, with its REST API under /api/v3.
type GitHub struct {
	*httptest.Server

	mu       sync.Mutex
	api      *http.ServeMux
	pulls    map[int]PullRequest
	comments []Comment // each has its position, from 1, for its id
	faults   []fault
	requests []string
}

// A Fault answers in the server's place. It may have the server act first, by calling serve.
type Fault func(w http.ResponseWriter, r *http.Request, serve http.Handler)

type fault struct {
	on     string
	answer Fault
}

// NewGitHub starts a server. The caller closes it.
func NewGitHub() *GitHub {
	g := &GitHub{api: http.NewServeMux(), pulls: map[int]PullRequest{}}
	const repo = " /api/v3/repos/" + Repository
	g.api.Handle("GET /api/v3/user", only(user, UserToken))
	g.api.Handle("POST /api/graphql", only(viewer, UserToken, JobToken, AppToken, ForkToken))
	g.api.Handle("GET"+repo+"/pulls/{pull}", g.ofAPull(g.pullRequest))
	g.api.Handle("GET"+repo+"/issues/{pull}/comments", g.ofAPull(g.listComments))
	write := only(g.writeComment, UserToken, JobToken, AppToken)
	g.api.Handle("POST"+repo+"/issues/{pull}/comments", g.ofAPull(write))
	g.api.Handle("PATCH"+repo+"/issues/comments/{id}", write)
	g.api.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { Refuse(w, http.StatusNotFound, "") })
	g.Server = httptest.NewServer(http.HandlerFunc(g.serve))
	return g
}

// SetPullRequest adds or changes a pull request.
func (g *GitHub) SetPullRequest(number int, p PullRequest) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pulls[number] = p
}

// AddComment adds a comment by anyone.
func (g *GitHub) AddComment(c Comment) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.comments = append(g.comments, c)
}

// Comments returns every comment, oldest first.
func (g *GitHub) Comments() []Comment {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.comments)
}

// Requests returns each request so far as "METHOD /path?query token".
func (g *GitHub) Requests() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.requests)
}

// FailOnce answers with a fault the next request whose line in Requests contains on.
func (g *GitHub) FailOnce(on string, answer Fault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults = append(g.faults, fault{on, answer})
}

func (g *GitHub) serve(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	line := r.Method + " " + r.URL.RequestURI() + " " + token(r)
	g.requests = append(g.requests, line)
	if i := slices.IndexFunc(g.faults, func(f fault) bool { return strings.Contains(line, f.on) }); i >= 0 {
		answer := g.faults[i].answer
		g.faults = slices.Delete(g.faults, i, i+1)
		answer(w, r, g.api)
	} else if token(r) != "" && logins[token(r)] == "" {
		Refuse(w, http.StatusUnauthorized, "Bad credentials")
	} else {
		g.api.ServeHTTP(w, r)
	}
}

// only refuses a request that has none of the tokens.
func only(answer Answer, tokens ...string) Answer {
	return func(w http.ResponseWriter, r *http.Request) (int, any) {
		if token(r) == "" {
			return http.StatusUnauthorized, "Requires authentication"
		}
		if !slices.Contains(tokens, token(r)) {
			return http.StatusForbidden, "Resource not accessible by integration"
		}
		return answer(w, r)
	}
}

func user(http.ResponseWriter, *http.Request) (int, any) {
	return http.StatusOK, Object{"login": logins[UserToken]}
}

func viewer(_ http.ResponseWriter, r *http.Request) (int, any) {
	return http.StatusOK, Object{"data": Object{"viewer": Object{"login": logins[token(r)]}}}
}

func pullOf(r *http.Request) int { return number(r.PathValue("pull")) }

// ofAPull refuses a request for a pull request that does not exist.
func (g *GitHub) ofAPull(answer Answer) Answer {
	return func(w http.ResponseWriter, r *http.Request) (int, any) {
		if _, found := g.pulls[pullOf(r)]; !found {
			return http.StatusNotFound, ""
		}
		return answer(w, r)
	}
}

func (g *GitHub) pullRequest(_ http.ResponseWriter, r *http.Request) (int, any) {
	pull, own := g.pulls[pullOf(r)], Object{"repo": Object{"id": 1, "full_name": Repository}}
	answer := Object{"number": pullOf(r), "state": "open", "closed_at": nil, "base": own, "head": own}
	if pull.FromFork {
		answer["head"] = Object{"repo": Object{"id": 2, "full_name": "stranger/game"}}
	}
	if !pull.ClosedAt.IsZero() {
		answer["state"], answer["closed_at"] = "closed", pull.ClosedAt.UTC().Format(time.RFC3339)
	}
	return http.StatusOK, answer
}

func (g *GitHub) comment(id int) Object {
	c := g.comments[id-1]
	address := fmt.Sprintf("%s/%s/pull/%d#issuecomment-%d", g.URL, Repository, c.PullRequest, id)
	return Object{"id": id, "body": c.Body, "user": Object{"login": c.Author}, "html_url": address}
}

func (g *GitHub) listComments(w http.ResponseWriter, r *http.Request) (int, any) {
	var all []Object
	for i, c := range g.comments {
		if c.PullRequest == pullOf(r) {
			all = append(all, g.comment(i+1))
		}
	}
	return http.StatusOK, Page(w, r, all)
}

// writeComment adds or edits one. A token that may write can edit anyone's comment, as on GitHub.
func (g *GitHub) writeComment(_ http.ResponseWriter, r *http.Request) (int, any) {
	var asked struct{ Body string }
	err := json.NewDecoder(r.Body).Decode(&asked)
	id := number(r.PathValue("id"))
	switch {
	case err != nil || asked.Body == "" || utf8.RuneCountInString(asked.Body) > 65536:
		return http.StatusUnprocessableEntity, "Validation Failed"
	case r.Method == http.MethodPost:
		g.comments = append(g.comments, Comment{pullOf(r), logins[token(r)], asked.Body})
		return http.StatusCreated, g.comment(len(g.comments))
	case id < 1 || id > len(g.comments):
		return http.StatusNotFound, ""
	}
	g.comments[id-1].Body = asked.Body
	return http.StatusOK, g.comment(id)
}
