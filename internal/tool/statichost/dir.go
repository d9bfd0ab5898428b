package statichost

import (
	"context"
	"io"
	"io/fs"
	"os"
	"strings"
)

// A Dir is the site in a directory. No path or link leads out of it. Names that
// start with a dot are not served, or any web page could read a checkout's .git and .env.
type Dir string

// Open opens a regular file.
func (d Dir) Open(_ context.Context, path string) (io.ReadCloser, error) {
	if strings.Contains("/"+strings.TrimPrefix(path, ".well-known/"), "/.") {
		return nil, fs.ErrNotExist
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a named pipe would block.
	if info, err := root.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return root.Open(path)
}

// Host returns the host of this directory.
func (d Dir) Host() Host {
	return Host{Site: func(context.Context) (Site, error) { return d, nil }}
}
