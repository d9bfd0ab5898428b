// Package forgetest serves, on loopback, the part of GitHub's API that efgit
// uses, as GitHub's documentation describes it.
package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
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
	g.api.HandleFunc("GET /api/v3/user", user)
	g.api.HandleFunc("POST /api/graphql", viewer)
	g.api.HandleFunc("GET"+repo+"/pulls/{number}", g.pullRequest)
	g.api.HandleFunc("GET"+repo+"/issues/{number}/comments", g.listComments)
	g.api.HandleFunc("GET /api/v3/repositories/1/issues/{number}/comments", g.listComments)
	g.api.HandleFunc("POST"+repo+"/issues/{number}/comments", g.addComment)
	g.api.HandleFunc("PATCH"+repo+"/issues/comments/{number}", g.editComment)
	g.api.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { Refuse(w, http.StatusNotFound, "Not Found") })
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

// Refuse writes an error as GitHub does.
func Refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, object{"message": message, "status": strconv.Itoa(status)})
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func token(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// allowed answers a request unless it has one of the tokens.
func allowed(w http.ResponseWriter, r *http.Request, tokens ...string) bool {
	if token(r) == "" {
		Refuse(w, http.StatusUnauthorized, "Requires authentication")
	} else if !slices.Contains(tokens, token(r)) {
		Refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	}
	return slices.Contains(tokens, token(r))
}

func user(w http.ResponseWriter, r *http.Request) {
	if allowed(w, r, UserToken) {
		reply(w, http.StatusOK, object{"login": logins[UserToken]})
	}
}

func viewer(w http.ResponseWriter, r *http.Request) {
	if allowed(w, r, UserToken, JobToken, AppToken, ForkToken) {
		reply(w, http.StatusOK, object{"data": object{"viewer": object{"login": logins[token(r)]}}})
	}
}

// find returns the pull request in a request's path, or answers that there is none.
func (g *GitHub) find(w http.ResponseWriter, r *http.Request) (int, bool) {
	n := number(r.PathValue("number"))
	_, found := g.pulls[n]
	if !found {
		Refuse(w, http.StatusNotFound, "Not Found")
	}
	return n, found
}

func (g *GitHub) pullRequest(w http.ResponseWriter, r *http.Request) {
	n, found := g.find(w, r)
	if !found {
		return
	}
	own := object{"repo": object{"id": 1, "full_name": Repository}}
	answer := object{"number": n, "state": "open", "closed_at": nil, "base": own, "head": own}
	if g.pulls[n].FromFork {
		answer["head"] = object{"repo": object{"id": 2, "full_name": "stranger/game"}}
	}
	if at := g.pulls[n].ClosedAt; !at.IsZero() {
		answer["state"], answer["closed_at"] = "closed", at.UTC().Format(time.RFC3339)
	}
	reply(w, http.StatusOK, answer)
}

func (g *GitHub) comment(id int) object {
	c := g.comments[id-1]
	address := fmt.Sprintf("%s/%s/pull/%d#issuecomment-%d", g.URL, Repository, c.PullRequest, id)
	return object{"id": id, "body": c.Body, "user": object{"login": c.Author}, "html_url": address}
}

func (g *GitHub) listComments(w http.ResponseWriter, r *http.Request) {
	n, found := g.find(w, r)
	if !found {
		return
	}
	all := []object{}
	for i, c := range g.comments {
		if c.PullRequest == n {
			all = append(all, g.comment(i+1))
		}
	}
	size, page := min(cmp.Or(number(r.FormValue("per_page")), 30), 100), cmp.Or(number(r.FormValue("page")), 1)
	var links []string
	link := func(page int, relation string) {
		links = append(
			links,
			fmt.Sprintf(
				`<%s/api/v3/repositories/1/issues/%d/comments?per_page=%d&page=%d>; rel="%s"`,
				g.URL,
				n,
				size,
				page,
				relation,
			),
		)
	}
	if page > 1 {
		link(page-1, "prev")
	}
	if last := (len(all) + size - 1) / size; page < last {
		link(page+1, "next")
		link(last, "last")
	}
	w.Header().Set("Link", strings.Join(links, ", "))
	reply(w, http.StatusOK, all[min((page-1)*size, len(all)):min(page*size, len(all))])
}

// commentBody reads what a request wants written, or answers why it may not be.
func commentBody(w http.ResponseWriter, r *http.Request) (string, bool) {
	if !allowed(w, r, UserToken, JobToken, AppToken) {
		return "", false
	}
	var request struct{ Body string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || request.Body == "" ||
		utf8.RuneCountInString(request.Body) > 65536 {
		Refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return "", false
	}
	return request.Body, true
}

func (g *GitHub) addComment(w http.ResponseWriter, r *http.Request) {
	if n, found := g.find(w, r); found {
		if body, ok := commentBody(w, r); ok {
			g.comments = append(g.comments, Comment{n, logins[token(r)], body})
			reply(w, http.StatusCreated, g.comment(len(g.comments)))
		}
	}
}

// editComment lets a token that may write edit anyone's comment, as GitHub does.
func (g *GitHub) editComment(w http.ResponseWriter, r *http.Request) {
	if id := number(r.PathValue("number")); id < 1 || id > len(g.comments) {
		Refuse(w, http.StatusNotFound, "Not Found")
	} else if body, ok := commentBody(w, r); ok {
		g.comments[id-1].Body = body
		reply(w, http.StatusOK, g.comment(id))
	}
}
