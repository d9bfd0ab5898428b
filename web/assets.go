package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

const (
	frontFile = "index.html"
	folder    = "efgit-page"
	sealStart = "<!-- efgit wrote this page, and leaves it alone once it is edited. "
)

//go:embed index.html page reader
var sources embed.FS

// build returns index.html, and the scripts in a folder named by their hash. A host's cache
// may be minutes old, and could otherwise mix the modules of two versions.
var build = sync.OnceValues(func() (front []byte, assets []index.File) {
	hash := sha256.New()
	// No read of an embedded file fails.
	_ = fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && name != frontFile {
			data, _ := sources.ReadFile(name)
			fmt.Fprintf(hash, "%s %d\n%s", name, len(data), data)
			assets = append(assets, index.FileOf(name, data))
		}
		return nil
	})
	versioned := path.Join(folder, format.Short(format.ContentHash(hash.Sum(nil))))
	for i := range assets {
		assets[i].Path = path.Join(versioned, assets[i].Path)
	}
	front, _ = sources.ReadFile(frontFile)
	return seal(bytes.ReplaceAll(front, []byte(`"./page/`), []byte(`"./`+versioned+`/page/`))), assets
})

// seal ends a page with its own hash, by which any version of efgit knows it for ours and unedited.
func seal(html []byte) []byte {
	sum := sha256.Sum256(html)
	return fmt.Appendf(nil, "%s%s%s -->\n", html, sealStart, format.ContentHash(sum[:]))
}

func isSealed(html []byte) bool {
	content, _, _ := bytes.Cut(html, []byte(sealStart))
	return bytes.Equal(bytes.TrimSpace(html), bytes.TrimSpace(seal(content)))
}
