package gitlayout

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// share returns a steady body as an object to push: a delta on the previous body, if it has that one's
// shared bytes. It notes the body's own shared bytes in the ledger, so that the next run downloads nothing either.
// The key is the body's generation or stream, and previous may be nil.
func (d *draft) share(key string, body index.File, previous *ledger.Shared) (*gitwire.Object, error) {
	object, err := gitwire.NewObject(plumbing.BlobObject, body.Size, body.Open)
	if err != nil {
		return nil, err
	}
	var startLength int64
	if previous != nil && previous.Length > 0 && previous.Length <= body.Shared.Length {
		startLength = previous.Length
	}
	startSum, wholeSum, err := hashShared(body, startLength)
	if err != nil {
		return nil, err
	}
	if startLength > 0 && startSum == previous.SHA256 {
		object.Delta = &gitwire.Delta{
			Base:       plumbing.NewHash(previous.Blob),
			BaseSize:   previous.Size,
			BaseOffset: previous.Offset,
			Offset:     body.Shared.Offset,
			Length:     startLength,
		}
		d.sharedByPath[body.Path] = startLength
	}

	known := d.ledger.Digests[key]
	_, known.ContentHash, _ = index.ParseName(body.Path)
	known.Shared = &ledger.Shared{Run: body.Shared, SHA256: wholeSum, Blob: object.ID.String(), Size: body.Size}
	d.ledger.Digests[key] = known
	return &object, nil
}

// hashShared returns the SHA-256 of the first bytes of a body's shared run, and that of the whole run.
func hashShared(body index.File, startLength int64) (startSum, wholeSum string, err error) {
	r, err := body.Open()
	if err != nil {
		return "", "", err
	}
	defer r.Close()
	if _, err := io.CopyN(io.Discard, r, body.Shared.Offset); err != nil {
		return "", "", err
	}
	hash := sha256.New()
	if _, err := io.CopyN(hash, r, startLength); err != nil {
		return "", "", err
	}
	startSum = hex.EncodeToString(hash.Sum(nil))
	if _, err := io.CopyN(hash, r, body.Shared.Length-startLength); err != nil {
		return "", "", err
	}
	return startSum, hex.EncodeToString(hash.Sum(nil)), nil
}
