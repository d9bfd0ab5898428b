// Package statichost serves files over HTTP as GitHub Pages is reported to:
// readable from any origin, cached for ten minutes, and gzip files left opaque.
package statichost

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"
)

// A Site is a set of files. A path that is not a file's gives an error that is fs.ErrNotExist.
type Site interface {
	Open(ctx context.Context, path string) (io.ReadCloser, error)
}

// A Host is an http.Handler.
type Host struct {
	Site   func(context.Context) (Site, error) // asked at each request, so a site may change
	Failed func(error)                         // told why a request got 502; may be nil
}

// The types are not the system's, which differ between machines; Windows may call JavaScript plain text.
var contentTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".gz": "application/gzip", ".html": "text/html; charset=utf-8",
	".js": "application/javascript; charset=utf-8", ".mjs": "text/javascript; charset=utf-8",
	".json": "application/json; charset=utf-8", ".map": "application/json; charset=utf-8",
	".md": "text/markdown; charset=utf-8", ".txt": "text/plain; charset=utf-8", ".xml": "application/xml",
	".gif": "image/gif", ".ico": "image/vnd.microsoft.icon", ".jpeg": "image/jpeg", ".jpg": "image/jpeg",
	".png": "image/png", ".svg": "image/svg+xml", ".webp": "image/webp", ".woff2": "font/woff2",
	".pdf": "application/pdf", ".wasm": "application/wasm", ".webmanifest": "application/manifest+json",
}

func (host Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "405 method not allowed", http.StatusMethodNotAllowed)
		return
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	site, err := host.Site(r.Context())
	if err == nil {
		err = serve(w, r, site)
	}
	if err == nil || r.Context().Err() != nil {
		return
	}
	// The cause is left out: any origin can read this answer, and it may name a private repository.
	http.Error(w, "502 the site cannot be read", http.StatusBadGateway)
	if host.Failed != nil {
		host.Failed(err)
	}
}

// serve answers /a with a, else a.html, else a redirect to /a/, which is a/index.html.
func serve(w http.ResponseWriter, r *http.Request, site Site) error {
	name := strings.TrimPrefix(r.URL.Path, "/")
	files := []string{name, name + ".html", name + "/index.html"}
	if name == "" || strings.HasSuffix(name, "/") {
		files = []string{name + "index.html"}
	}
	for _, tried := range files {
		if !fs.ValidPath(tried) || strings.ContainsAny(tried, "\\\x00") {
			break
		}
		file, err := site.Open(r.Context(), tried)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		defer file.Close()
		if tried == name+"/index.html" {
			// Not permanent as on Pages, because the next site on this port may be another.
			http.Redirect(w, r, (&url.URL{Path: r.URL.Path + "/", RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
			return nil
		}
		return serveFile(w, r, tried, file)
	}
	return notFound(w, r, site)
}

func serveFile(w http.ResponseWriter, r *http.Request, name string, file io.Reader) error {
	content, version, err := seekable(file)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", cmp.Or(contentTypes[strings.ToLower(path.Ext(name))], "application/octet-stream"))
	w.Header().Set("Cache-Control", "max-age=600")
	w.Header().Set("ETag", `"`+version+`"`)
	http.ServeContent(w, r, name, time.Time{}, content)
	return nil
}

// seekable returns a file in the form that ranges need, and a text that changes when the file does.
func seekable(file io.Reader) (content io.ReadSeeker, version string, err error) {
	if onDisk, ok := file.(*os.File); ok {
		info, err := onDisk.Stat()
		if err != nil {
			return nil, "", err
		}
		return onDisk, fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size()), nil
	}
	data, err := io.ReadAll(file)
	return bytes.NewReader(data), fmt.Sprintf("%.12x", sha256.Sum256(data)), err
}

const notFoundPage = "<!doctype html>\n<title>404</title>\n<h1>404</h1>\n<p>The site has no such file.\n"

func notFound(w http.ResponseWriter, r *http.Request, site Site) error {
	page, err := site.Open(r.Context(), "404.html")
	if errors.Is(err, fs.ErrNotExist) {
		page = io.NopCloser(strings.NewReader(notFoundPage))
	} else if err != nil {
		return err
	}
	defer page.Close()
	w.Header().Set("Content-Type", contentTypes[".html"])
	w.WriteHeader(http.StatusNotFound)
	_, _ = io.Copy(w, page) // the status is sent, so there is no other answer to give
	return nil
}
