package gitlayout

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"path"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/tool/gittree"
	"github.com/efgit/efgit/internal/tool/gitwire"
)

// Write returns the edit that gives a path this content.
func Write(file string, data []byte) (gittree.Edit, error) {
	object, err := objectOf(index.FileOf(file, data))
	return gittree.Edit{Path: file, Blob: object.ID, Object: object}, err
}

func objectOf(content index.File) (*gitwire.Object, error) {
	object, err := gitwire.NewObject(plumbing.BlobObject, content.Size, content.Open)
	return &object, err
}

// PathOf returns the path on the branch of a file beside the draft's index.
func (d *Draft) PathOf(file string) string {
	return path.Join(d.Tip.Branch.Layout.Dir(d.Preview), file)
}

// blobAt returns what a path will have, as things stand.
func (d *Draft) blobAt(ctx context.Context, file string) (plumbing.Hash, error) {
	if blob, isPlanned := d.Tip.planned[file]; isPlanned {
		return blob, nil
	}
	return d.Tip.Git.Blob(ctx, file)
}

// edit adds an edit unless the path has that blob already. It keeps count of the bodies, whose size it is given.
func (d *Draft) edit(ctx context.Context, e gittree.Edit, size int64) error {
	old, err := d.blobAt(ctx, e.Path)
	if err != nil || old == e.Blob {
		return err
	}
	if d.Tip.planned == nil {
		d.Tip.planned = map[string]plumbing.Hash{}
	}
	d.Tip.planned[e.Path] = e.Blob
	d.files.Edits = append(d.files.Edits, e)
	switch body := (Body{e.Path, size}); {
	case index.HashOf(e.Path) == "":
	case e.Blob.IsZero():
		d.files.Event.Removed = append(d.files.Event.Removed, body)
	case old.IsZero():
		d.Ledger.Bytes += size
		fallthrough
	default:
		d.files.Event.Added = append(d.files.Event.Added, body)
	}
	return nil
}

// Added returns the bodies that the draft adds.
func (d *Draft) Added() []Body { return d.files.Event.Added }

// WriteFile writes a small file, by its path on the branch.
func (d *Draft) WriteFile(ctx context.Context, file string, data []byte) error {
	e, err := Write(file, data)
	if err != nil {
		return err
	}
	return d.edit(ctx, e, int64(len(data)))
}

// Remove removes a file. The size matters only for a body, and the caller counts the ledger's bytes afresh.
func (d *Draft) Remove(ctx context.Context, file string, size int64) error {
	return d.edit(ctx, gittree.Edit{Path: file}, size)
}

// Reuse spares the upload of an offered body of this file's name.
func (d *Draft) Reuse(body gittree.File) { d.reused[path.Base(body.Path)] = body.Blob }

// Add writes bodies and other files, whose paths are relative to the index.
func (d *Draft) Add(ctx context.Context, files ...index.File) (err error) {
	for _, file := range files {
		e := gittree.Edit{Path: d.PathOf(file.Path), Blob: d.reused[path.Base(file.Path)]}
		if e.Blob.IsZero() {
			e.Object, err = objectOf(file)
			if err == nil && file.Shared.Length > 0 {
				err = d.share(e.Object, file)
			}
			if err != nil {
				return err
			}
			e.Blob = e.Object.ID
		}
		if err := d.edit(ctx, e, file.Size); err != nil {
			return err
		}
	}
	return nil
}

// Bring copies a file from a commit of this repository or of another, from which alone it is uploaded.
// Learning a body's size fetches it, so the caller gives the size if it knows it, and otherwise 0.
func (d *Draft) Bring(ctx context.Context, from *Branch, file gittree.File, size int64) error {
	if old, err := d.blobAt(ctx, file.Path); err != nil || old == file.Blob {
		return err
	}
	e := gittree.Edit{Path: file.Path, Blob: file.Blob}
	isOurs := from.Git == d.Tip.Branch.Git
	if isOurs && (size > 0 || index.HashOf(file.Path) == "") {
		return d.edit(ctx, e, size)
	}
	content, err := from.Content(ctx, file)
	if err == nil && !isOurs {
		e.Object, err = objectOf(content)
	}
	if err != nil {
		return err
	}
	return d.edit(ctx, e, content.Size)
}

// Date records when a body that is brought was superseded, so that a prune does not take it for new.
func (d *Draft) Date(s Supersession) { d.files.Event.Superseded = append(d.files.Event.Superseded, s) }

// Secure reports whether a body will be there. If the tip has no sound copy, it brings one from the sources.
func (d *Draft) Secure(ctx context.Context, file string) (bool, error) {
	ours, err := d.blobAt(ctx, file)
	if err != nil || !d.Tip.planned[file].IsZero() {
		return err == nil, err
	}
	for _, source := range d.sources() {
		theirs, err := source.Git.Blob(ctx, file)
		switch {
		case err != nil:
			return false, err
		case theirs.IsZero():
			continue
		case theirs == ours:
			return true, nil
		case !ours.IsZero():
			// It may be the same document from another compressor.
			sound, err := d.Tip.Branch.HashesToName(ctx, gittree.File{Path: file, Blob: ours})
			if err != nil || sound {
				return sound, err
			}
		}
		return true, d.Bring(ctx, source.Branch, gittree.File{Path: file, Blob: theirs}, 0)
	}
	return !ours.IsZero(), nil
}

// share makes a steady body a delta on the one that it replaces, if it has that one's shared bytes.
// The ledger gets the body's own, so that the next run downloads nothing either.
func (d *Draft) share(object *gitwire.Object, body index.File) error {
	contentHash := index.HashOf(body.Path)
	previous := d.sharedBefore(contentHash)
	var startLength int64
	if previous != nil && previous.Length > 0 && previous.Length <= body.Shared.Length {
		startLength = previous.Length
	}
	startSum, wholeSum, err := hashShared(body, startLength)
	if err != nil {
		return err
	}
	if startLength > 0 && startSum == previous.SHA256 {
		object.Delta = &gitwire.Delta{
			Base:       plumbing.NewHash(previous.Blob),
			BaseSize:   previous.Size,
			BaseOffset: previous.Offset,
			Offset:     body.Shared.Offset,
			Length:     startLength,
		}
		d.spared[contentHash] = startLength
	}
	d.shared[contentHash] = &ledger.Shared{
		Run:    body.Shared,
		SHA256: wholeSum,
		Blob:   object.ID.String(),
		Size:   body.Size,
	}
	return nil
}

// sharedBefore returns the shared bytes of the body that a new one replaces, or nil.
func (d *Draft) sharedBefore(contentHash string) *ledger.Shared {
	for line := range d.State.Lines() {
		if line.Entry.ContentHash() == contentHash {
			return d.Ledger.Digests[line.Key].Shared
		}
	}
	return nil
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
