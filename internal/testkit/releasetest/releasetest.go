// Package releasetest serves the parts of GitHub's API that store a workflow's files, as GitHub's documentation
// describes them: releases and their assets, caches, and artifacts. It keeps them in folders, where a test can read
// and change them.
package releasetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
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
	const releases = " /api/v3/repos/{owner}/{repo}/releases"
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.HandleFunc("GET /storage/{id}", s.guard(false, s.store))
	mux.HandleFunc("POST /api/graphql", s.graphQL(next))
	mux.HandleFunc("GET"+releases+"/{id}", s.guard(true, s.describe))
	mux.HandleFunc("POST"+releases, s.guard(true, s.create))
	mux.HandleFunc("GET"+releases+"/{first}/{second}", s.guard(true, s.get))
	mux.HandleFunc("DELETE"+releases+"/assets/{id}", s.guard(true, s.delete))
	mux.HandleFunc("POST /uploads/{owner}/{repo}/{id}/assets", s.guard(true, s.upload))
	s.handleStorage(mux)
	return mux
}

func repositoryOf(r *http.Request) string { return r.PathValue("owner") + "/" + r.PathValue("repo") }

func (s *Server) mayWrite(r *http.Request) bool {
	return r.Header.Get("Authorization") == "Bearer "+cmp.Or(s.Tokens[repositoryOf(r)], s.Token)
}

func (s *Server) guard(needsToken bool, serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case needsToken && !s.mayWrite(r):
			http.NotFound(w, r)
		case s.failures > 0 && strings.Contains(r.Method+" "+r.URL.Path, s.failing):
			s.failures--
			if name := r.URL.Query().Get("name"); name != "" && r.Method == http.MethodPost {
				// A failed upload may leave an empty asset, in the state "starter".
				_ = os.WriteFile(filepath.Join(s.find("*", r.PathValue("id")), name), nil, 0o666)
			}
			http.Error(w, "Bad Gateway", http.StatusBadGateway)
		default:
			serve(w, r)
		}
	}
}

func idOf(path string) uint32 { return crc32.ChecksumIEEE([]byte(path)) >> 1 }

// find returns the path of the release or the asset with an id, or "".
func (s *Server) find(pattern, id string) string { return findIn(s.Dir, pattern, id) }

func findIn(dir, pattern, id string) string {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, path := range paths {
		if strconv.Itoa(int(idOf(path))) == id {
			return path
		}
	}
	return ""
}

type object = map[string]any

func release(r *http.Request, dir string) object {
	name, _ := url.PathUnescape(filepath.Base(dir))
	upload := "http://" + r.Host + "/uploads/" + repositoryOf(
		r,
	) + "/" + strconv.Itoa(
		int(idOf(dir)),
	) + "/assets{?name,label}"
	return object{"id": idOf(dir), "tag_name": name, "name": name, "draft": true, "upload_url": upload}
}

func reply(w http.ResponseWriter, status int, answer any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func page(w http.ResponseWriter, r *http.Request, all []object) []object {
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	number, _ := strconv.Atoi(r.FormValue("page"))
	start := min(max(number-1, 0)*size, len(all))
	if start+size < len(all) {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(max(number, 1)+1))
		w.Header().Set("Link", "<http://"+r.Host+r.URL.Path+"?"+query.Encode()+`>; rel="next"`)
	}
	return all[start:min(start+size, len(all))]
}

// graphQL answers the query for a release by its tag, and passes any other to next.
func (s *Server) graphQL(next http.Handler) http.HandlerFunc {
	return s.guard(false, func(w http.ResponseWriter, r *http.Request) {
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
		r.SetPathValue("owner", asked.Variables.Owner)
		r.SetPathValue("repo", asked.Variables.Name)
		dir := filepath.Join(s.Dir, url.PathEscape(asked.Variables.Tag))
		var found any
		if _, err := os.Stat(dir); err == nil && s.mayWrite(r) {
			found = object{"databaseId": idOf(dir)}
		}
		reply(w, http.StatusOK, object{"data": object{"repository": object{"release": found}}})
	})
}

func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	reply(w, http.StatusOK, release(r, s.find("*", r.PathValue("id"))))
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Tag   string `json:"tag_name"`
		Draft bool
	}
	err := json.NewDecoder(r.Body).Decode(&asked)
	dir := filepath.Join(s.Dir, url.PathEscape(asked.Tag))
	if err != nil || !asked.Draft || os.MkdirAll(dir, 0o777) != nil {
		reply(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
		return
	}
	reply(w, http.StatusCreated, release(r, dir))
}

// get answers releases/assets/ID and releases/ID/assets, which one pattern cannot tell apart.
func (s *Server) get(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("first") == "assets" {
		if r.Header.Get("Accept") != "application/octet-stream" {
			reply(w, http.StatusOK, object{"state": "uploaded"})
			return
		}
		http.Redirect(w, r, "/storage/"+r.PathValue("second"), http.StatusFound)
		return
	}
	all := []object{}
	dir := s.find("*", r.PathValue("first"))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, _ := entry.Info()
		asset := object{
			"id":    idOf(filepath.Join(dir, entry.Name())),
			"name":  entry.Name(),
			"size":  info.Size(),
			"state": "uploaded",
		}
		if info.Size() == 0 {
			asset["state"] = "starter"
		}
		all = append(all, asset)
	}
	reply(w, http.StatusOK, page(w, r, all))
}

func (s *Server) store(w http.ResponseWriter, r *http.Request) {
	http.ServeFile(w, r, s.find("*/*", r.PathValue("id")))
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request) {
	if os.Remove(s.find("*/*", r.PathValue("id"))) != nil {
		http.NotFound(w, r)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	path := filepath.Join(s.find("*", r.PathValue("id")), r.URL.Query().Get("name"))
	content, err := io.ReadAll(r.Body)
	_, absent := os.Stat(path)
	tooLarge := r.ContentLength >= cmp.Or(s.MaxSize, 2<<30)
	if err != nil || absent == nil || r.ContentLength <= 0 || tooLarge || os.WriteFile(path, content, 0o666) != nil {
		reply(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
		return
	}
	reply(w, http.StatusCreated, object{"id": idOf(path)})
}
