// Package releasetest serves the part of GitHub's API that has releases and
// their assets, as GitHub's documentation describes it. It keeps them in a
// folder, as RELEASE/ASSET, where a test can read and change them.
package releasetest

import (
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
	Dir     string
	Token   string // the one that may write, and so sees drafts
	MaxSize int64  // an asset must be smaller; 2 GiB if zero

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
	mux.HandleFunc("GET"+releases, s.guard(false, s.list))
	mux.HandleFunc("POST"+releases, s.guard(true, s.create))
	mux.HandleFunc("GET"+releases+"/{first}/{second}", s.guard(true, s.get))
	mux.HandleFunc("DELETE"+releases+"/assets/{id}", s.guard(true, s.delete))
	mux.HandleFunc("POST /uploads/{id}/assets", s.guard(true, s.upload))
	return mux
}

func (s *Server) mayWrite(r *http.Request) bool {
	return r.Header.Get("Authorization") == "Bearer "+s.Token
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
			if name := r.URL.Query().Get("name"); name != "" {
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
func (s *Server) find(pattern, id string) string {
	paths, _ := filepath.Glob(filepath.Join(s.Dir, pattern))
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
	upload := "http://" + r.Host + "/uploads/" + strconv.Itoa(int(idOf(dir))) + "/assets{?name,label}"
	return object{"id": idOf(dir), "tag_name": name, "name": name, "draft": true, "upload_url": upload}
}

func reply(w http.ResponseWriter, status int, answer any) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func page(r *http.Request, all []object) []object {
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	number, _ := strconv.Atoi(r.FormValue("page"))
	start := min(max(number-1, 0)*size, len(all))
	return all[start:min(start+size, len(all))]
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	all := []object{}
	if s.mayWrite(r) {
		dirs, _ := filepath.Glob(filepath.Join(s.Dir, "*"))
		for _, dir := range dirs {
			all = append(all, release(r, dir))
		}
	}
	reply(w, http.StatusOK, page(r, all))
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
	reply(w, http.StatusOK, page(r, all))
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
