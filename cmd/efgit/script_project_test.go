package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/efgit/efgit/internal/testkit/forgetest"
	"github.com/efgit/efgit/internal/testkit/releasetest"
	"github.com/efgit/efgit/internal/tool/statichost"
	"github.com/efgit/efgit/testrepos/githost"
)

func init() {
	scriptCommands["project"] = scriptProject
	scriptCommands["github"] = scriptGitHub
}

// "project" makes the repository forge/acme/game and its clone game, and puts the programs of testdata/project on PATH.
func scriptProject(ts *testscript.TestScript, _ bool, _ []string) {
	programs, err := filepath.Abs("testdata/project")
	ts.Check(err)
	ts.Setenv("PROJECT", programs)
	ts.Setenv("PATH", programs+string(filepath.ListSeparator)+ts.Getenv("PATH"))
	ts.Check(ts.Exec("create-project"))
}

// "github start" starts all that a workflow talks to:
//
//	$GITHUB  serves the repositories in forge/, the releases in releases/, and the API of "forge API", to $TOKEN
//	         (acme/data to $DATA_TOKEN). It has the caches in cache/, and the artifacts in artifacts/
//	$MIRROR  serves the repositories in mirror/, to $MIRROR_TOKEN
//	$PAGES   serves pages/, which a Pages build or a deployment fills. Pages is off while pages-are-off exists
//	$NODE    is chain.json, the node of the stand-in for etherfold
func scriptGitHub(ts *testscript.TestScript, _ bool, _ []string) {
	start := func(name string, handler http.Handler) {
		server := httptest.NewServer(handler)
		ts.Defer(server.Close)
		ts.Setenv(name, server.URL)
	}
	const mirrorToken = "token_of_the_mirror"
	ts.Setenv("TOKEN", forgetest.JobToken)
	ts.Setenv("DATA_TOKEN", forgetest.UserToken)
	ts.Setenv("MIRROR_TOKEN", mirrorToken)
	scriptForge(ts, false, []string{"API", "start"})
	api, err := url.Parse(ts.Getenv("API"))
	ts.Check(err)

	rest := http.NewServeMux()
	rest.Handle("/api/", httputil.NewSingleHostReverseProxy(api))
	rest.Handle("/", &githost.Server{Root: ts.MkAbs("forge"), Token: forgetest.JobToken})
	rest.Handle("/acme/data/", &githost.Server{Root: ts.MkAbs("forge"), Token: forgetest.UserToken})
	off := ts.MkAbs("pages-are-off")
	rest.HandleFunc("GET /api/v3/repos/{owner}/{repo}", func(w http.ResponseWriter, _ *http.Request) {
		_, absent := os.Stat(off)
		fmt.Fprintf(w, `{"private": true, "has_pages": %t}`, absent != nil)
	})
	releases := &releasetest.Server{
		Dir:       ts.MkAbs("releases"),
		Caches:    ts.MkAbs("cache"),
		Artifacts: ts.MkAbs("artifacts"),
		Token:     forgetest.JobToken,
		Tokens:    map[string]string{"acme/data": forgetest.UserToken},
	}
	start("GITHUB", releases.Handler(rest))
	start("MIRROR", &githost.Server{Root: ts.MkAbs("mirror"), Token: mirrorToken})
	pages := statichost.Dir(ts.MkAbs("pages")).Host()
	start("PAGES", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Server", "GitHub.com")
		pages.ServeHTTP(w, r)
	}))
	ts.Setenv("NODE", ts.MkAbs("chain.json"))
	ts.Check(os.Mkdir(ts.MkAbs("pages"), 0o777))
}
