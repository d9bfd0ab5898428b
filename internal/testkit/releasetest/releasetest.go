// Package releasetest serves the parts of GitHub's API that store a workflow's files, as GitHub's documentation
// describes them: releases and their assets, caches, and artifacts. It keeps them in folders, where a test can read
// and change them.
package releasetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/efgit/efgit/internal/testkit/forgetest"
)

// A Server is the releases of every repository. Set its fields before it serves.
type Server struct {
	Dir       string // has RELEASE/ASSET
	Caches    string // has REF/NANOSECONDS-KEY, with _ for each slash of REF
	Artifacts string // has RUN/NAME
	Token     string // the one that may write, and so sees drafts
	// Tokens has another such token for some repositories, by OWNER/NAME.
	Tokens  map[string]string
	MaxSize int64 // an asset must be smaller; 2 GiB if zero

	mu       sync.Mutex
	failing  string
	failures int
}

// Fail answers 502 to the next requests whose "METHOD /path" contains on.
func (s *Server) Fail(on string, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing, s.failures = on, times
}

// Handler serves the releases under /api/v3, and passes every other request to next.
func (s *Server) Handler(next http.Handler) http.Handler {
	const repo = " /api/v3/repos/{owner}/{repo}"
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.Handle("POST /api/graphql", s.orFail(s.graphQL(next)))
	mux.Handle("GET /storage/{id}", s.orFail(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, find(s.Dir, "*/*", r))
	})))
	for pattern, answer := range map[string]forgetest.Answer{
		"POST" + repo + "/releases":                    s.withToken(s.create),
		"GET" + repo + "/releases/{id}":                s.withToken(s.describe),
		"GET" + repo + "/releases/{id}/{asset}":        s.withToken(s.assets),
		"POST /uploads/{owner}/{repo}/{id}/assets":     s.withToken(s.upload),
		"DELETE" + repo + "/releases/assets/{id}":      s.withToken(deleteFrom(s.Dir)),
		"GET" + repo + "/actions/caches":               s.listCaches,
		"DELETE" + repo + "/actions/caches/{id}":       s.withToken(deleteFrom(s.Caches)),
		"GET" + repo + "/actions/runs/{run}/artifacts": s.listArtifacts,
		"DELETE" + repo + "/actions/artifacts/{id}":    s.withToken(deleteFrom(s.Artifacts)),
	} {
		mux.Handle(pattern, s.orFail(answer))
	}
	return mux
}

type object = forgetest.Object

func repositoryOf(r *http.Request) string { return r.PathValue("owner") + "/" + r.PathValue("repo") }

func (s *Server) mayWrite(r *http.Request, repository string) bool {
	return r.Header.Get("Authorization") == "Bearer "+cmp.Or(s.Tokens[repository], s.Token)
}

func (s *Server) withToken(answer forgetest.Answer) forgetest.Answer {
	return func(w http.ResponseWriter, r *http.Request) (int, any) {
		if !s.mayWrite(r, repositoryOf(r)) {
			return http.StatusNotFound, ""
		}
		return answer(w, r)
	}
}

// orFail serves one request at a time, unless [Server.Fail] has said otherwise.
func (s *Server) orFail(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.failures == 0 || !strings.Contains(r.Method+" "+r.URL.Path, s.failing) {
			handler.ServeHTTP(w, r)
			return
		}
		s.failures--
		if strings.HasPrefix(r.URL.Path, "/uploads/") {
			// A failed upload may leave an empty asset, in the state "starter".
			_ = os.WriteFile(s.uploadPath(r), nil, 0o666)
		}
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	}
}

func idOf(path string) uint32 { return crc32.ChecksumIEEE([]byte(path)) >> 1 }

// find returns the path that has a request's id, or "".
func find(dir, pattern string, r *http.Request) string {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, path := range paths {
		if fmt.Sprint(idOf(path)) == r.PathValue("id") {
			return path
		}
	}
	return ""
}

func release(r *http.Request, dir string) object {
	name, _ := url.PathUnescape(filepath.Base(dir))
	upload := fmt.Sprintf("http://%s/uploads/%s/%d/assets{?name,label}", r.Host, repositoryOf(r), idOf(dir))
	return object{"id": idOf(dir), "tag_name": name, "name": name, "draft": true, "upload_url": upload}
}

// graphQL answers the query for a release by its tag, and passes any other to next.
func (s *Server) graphQL(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var asked struct {
			Query     string
			Variables struct{ Owner, Name, Tag string }
		}
		if json.Unmarshal(body, &asked) != nil || !strings.Contains(asked.Query, "release(tagName:") {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
			return
		}
		dir := filepath.Join(s.Dir, url.PathEscape(asked.Variables.Tag))
		var found any
		if _, err := os.Stat(dir); err == nil && s.mayWrite(r, asked.Variables.Owner+"/"+asked.Variables.Name) {
			found = object{"databaseId": idOf(dir)}
		}
		answer := object{"data": object{"repository": object{"release": found}}}
		_ = json.NewEncoder(w).Encode(answer) // the client may have gone
	}
}

func (s *Server) describe(_ http.ResponseWriter, r *http.Request) (int, any) {
	return http.StatusOK, release(r, find(s.Dir, "*", r))
}

func (s *Server) create(_ http.ResponseWriter, r *http.Request) (int, any) {
	var asked struct {
		Tag   string `json:"tag_name"`
		Draft bool
	}
	err := json.NewDecoder(r.Body).Decode(&asked)
	dir := filepath.Join(s.Dir, url.PathEscape(asked.Tag))
	if err != nil || !asked.Draft || os.MkdirAll(dir, 0o777) != nil {
		return http.StatusUnprocessableEntity, "Validation Failed"
	}
	return http.StatusCreated, release(r, dir)
}

// assets answers releases/assets/ID and releases/ID/assets, which one pattern cannot tell apart.
func (s *Server) assets(w http.ResponseWriter, r *http.Request) (int, any) {
	if r.PathValue("id") == "assets" {
		if r.Header.Get("Accept") != "application/octet-stream" {
			return http.StatusOK, object{"state": "uploaded"}
		}
		w.Header().Set("Location", "/storage/"+r.PathValue("asset"))
		return http.StatusFound, nil
	}
	var all []object
	dir := find(s.Dir, "*", r)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, _ := entry.Info()
		asset := object{"id": idOf(filepath.Join(dir, info.Name())), "name": info.Name(), "size": info.Size()}
		asset["state"] = "uploaded"
		if info.Size() == 0 {
			asset["state"] = "starter"
		}
		all = append(all, asset)
	}
	return http.StatusOK, forgetest.Page(w, r, all)
}

func (s *Server) uploadPath(r *http.Request) string {
	return filepath.Join(find(s.Dir, "*", r), r.URL.Query().Get("name"))
}

func (s *Server) upload(_ http.ResponseWriter, r *http.Request) (int, any) {
	path := s.uploadPath(r)
	content, err := io.ReadAll(r.Body)
	_, absent := os.Stat(path)
	tooLarge := r.ContentLength >= cmp.Or(s.MaxSize, 2<<30)
	if err != nil || absent == nil || r.ContentLength <= 0 || tooLarge || os.WriteFile(path, content, 0o666) != nil {
		return http.StatusUnprocessableEntity, "Validation Failed"
	}
	return http.StatusCreated, object{"id": idOf(path)}
}
