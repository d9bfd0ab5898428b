package releasetest

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/efgit/efgit/internal/testkit/forgetest"
)

func (s *Server) listCaches(w http.ResponseWriter, r *http.Request) (int, any) {
	var all []object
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
	return http.StatusOK, object{"total_count": len(all), "actions_caches": forgetest.Page(w, r, all)}
}

func (s *Server) listArtifacts(w http.ResponseWriter, r *http.Request) (int, any) {
	var all []object
	paths, _ := filepath.Glob(filepath.Join(s.Artifacts, r.PathValue("run"), "*"))
	for _, path := range paths {
		if name := r.FormValue("name"); name == "" || name == filepath.Base(path) {
			all = append(all, object{"id": idOf(path), "name": filepath.Base(path)})
		}
	}
	return http.StatusOK, object{"total_count": len(all), "artifacts": forgetest.Page(w, r, all)}
}

func deleteFrom(dir string) forgetest.Answer {
	return func(_ http.ResponseWriter, r *http.Request) (int, any) {
		path := find(dir, "*/*", r)
		if path == "" || os.RemoveAll(path) != nil {
			return http.StatusNotFound, ""
		}
		return http.StatusNoContent, nil
	}
}
