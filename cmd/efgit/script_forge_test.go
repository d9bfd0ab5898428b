package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/internal/testkit/forgetest"
	"github.com/efgit/efgit/testrepos/githost"
)

func init() {
	scriptCommands["forge"] = scriptForge
	scriptCommands["readonly"] = scriptReadOnly
}

// forges holds the servers of running scripts, by URL.
var forges sync.Map

// "forge NAME start" runs a [forgetest.GitHub] and sets $NAME to its URL. Then:
//
//	forge NAME open|fork N     pull request N is open
//	forge NAME close N TIME    it was closed at TIME
//	forge NAME chatter N COUNT it gets that many comments from others
//	forge NAME comments        prints the comments but the chatter, each under a line "--- on N by AUTHOR"
//	forge NAME requests        prints each request so far, with its token
//	forge NAME stop
func scriptForge(ts *testscript.TestScript, _ bool, args []string) {
	if args[1] == "start" {
		github := forgetest.NewGitHub()
		forges.Store(github.URL, github)
		ts.Defer(github.Close)
		ts.Setenv(args[0], github.URL)
		return
	}
	stored, _ := forges.Load(ts.Getenv(args[0]))
	github := stored.(*forgetest.GitHub)
	number := func(at int) int {
		n, err := strconv.Atoi(args[at])
		ts.Check(err)
		return n
	}
	switch args[1] {
	case "open", "fork":
		github.SetPullRequest(number(2), forgetest.PullRequest{FromFork: args[1] == "fork"})
	case "close":
		at, err := time.Parse(time.RFC3339, args[3])
		ts.Check(err)
		github.SetPullRequest(number(2), forgetest.PullRequest{ClosedAt: at})
	case "chatter":
		for range number(3) {
			github.AddComment(forgetest.Comment{PullRequest: number(2), Author: "stranger", Body: "+1"})
		}
	case "comments":
		for _, c := range github.Comments() {
			if c.Body != "+1" {
				fmt.Fprintf(ts.Stdout(), "--- on %d by %s\n%s\n", c.PullRequest, c.Author, c.Body)
			}
		}
		fmt.Fprintln(ts.Stdout(), "--- end")
	case "requests":
		for _, request := range github.Requests() {
			fmt.Fprintln(ts.Stdout(), request)
		}
		fmt.Fprintln(ts.Stdout(), "--- end")
	case "stop":
		github.Close()
	default:
		ts.Fatalf("forge cannot %s", args[1])
	}
}

// "readonly NAME site.git" serves a public repository as GitHub does to a fork's job, and sets $NAME to its URL.
func scriptReadOnly(ts *testscript.TestScript, _ bool, args []string) {
	git := &githost.Server{Root: ts.MkAbs(".")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.RequestURI(), "git-receive-pack") {
			http.Error(w, "Permission denied to github-actions[bot].", http.StatusForbidden)
		} else {
			git.ServeHTTP(w, r)
		}
	}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL+"/"+args[1])
}
