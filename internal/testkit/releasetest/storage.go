package releasetest

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (s *Server) handleStorage(mux *http.ServeMux) {
	const actions = " /api/v3/repos/{owner}/{repo}/actions"
	mux.HandleFunc("GET"+actions+"/caches", s.guard(false, s.listCaches))
	mux.HandleFunc("DELETE"+actions+"/caches/{id}", s.guard(true, deleteFrom(s.Caches)))
	mux.HandleFunc("GET"+actions+"/runs/{run}/artifacts", s.guard(false, s.listArtifacts))
	mux.HandleFunc("DELETE"+actions+"/artifacts/{id}", s.guard(true, deleteFrom(s.Artifacts)))
}

func (s *Server) listCaches(w http.ResponseWriter, r *http.Request) {
	all := []object{}
	paths, _ := filepath.Glob(filepath.Join(s.Caches, strings.ReplaceAll(r.FormValue("ref"), "/", "_"), "*"))
	for _, path := range paths {
		saved, key, _ := strings.Cut(filepath.Base(path), "-")
		nanoseconds, _ := strconv.ParseInt(saved, 10, 64)
		if strings.HasPrefix(key, r.FormValue("key")) {
			all = append(all, object{"id": idOf(path), "key": key, "created_at": time.Unix(0, nanoseconds)})
		}
	}
	// GitHub's default order is by last use, which may be any.
	if r.FormValue("sort") == "created_at" && r.FormValue("direction") != "asc" {
		slices.Reverse(all)
	}
	reply(w, http.StatusOK, object{"total_count": len(all), "actions_caches": page(w, r, all)})
}

func (s *Server) listArtifacts(w http.ResponseWriter, r *http.Request) {
	all := []object{}
	paths, _ := filepath.Glob(filepath.Join(s.Artifacts, r.PathValue("run"), "*"))
	for _, path := range paths {
		if name := r.FormValue("name"); name == "" || name == filepath.Base(path) {
			all = append(all, object{"id": idOf(path), "name": filepath.Base(path)})
		}
	}
	reply(w, http.StatusOK, object{"total_count": len(all), "artifacts": page(w, r, all)})
}

func deleteFrom(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path := findIn(dir, "*/*", r.PathValue("id"))
		if path == "" || os.RemoveAll(path) != nil {
			http.NotFound(w, r)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}
