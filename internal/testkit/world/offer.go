package world

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// Stream is that of every generation here.
const Stream = "c4d140b82c4f004d824c59fb46188361"

// Bundle returns a version of the processor.
func Bundle(version int) []byte { return fmt.Appendf(nil, "export const version = %d;", version) }

// Generation returns a version's generation.
func Generation(version int) string {
	return identity.Generation(Stream, identity.Processor(Bundle(version)))
}

// Snapshot returns a valid snapshot of a version, which has no rows, and its entry.
func Snapshot(version int, cut int64) (name string, body []byte, entry index.Snapshot) {
	entry = index.Snapshot{
		Stream: Stream, Processor: identity.Processor(Bundle(version)), Cut: cut, Floor: cut,
		TakenAt: format.Block{Number: cut, Hash: fmt.Sprintf("0x%064x", cut), Timestamp: cut},
	}
	block := fmt.Sprintf(`{"number":%d,"hash":%q,"timestamp":%d}`, cut, entry.TakenAt.Hash, cut)
	const cursorText = `{"context":{"source":[{"startBlock":0,"hash":"h1"}],"config":"h2","processor":%q},` +
		`"lastFromBlock":%d,"latestBlock":%d,"lastToBlock":%d,"unconfirmedBlocks":[]}`
	const documentText = `{"format":2,"processor":%q,"savedAt":%q,"takenAt":%s,"floor":%d,"cursor":{"key":"lastSync","value":%q}}
{"declare":"pet","id":["id"],"fields":[]}
{"block":%s}
`
	cursor := fmt.Sprintf(cursorText, entry.Processor, cut, cut+12, cut)
	document := fmt.Sprintf(documentText, entry.Processor, format.Time(time.Unix(cut, 0)), block, cut, cursor, block)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	Must(z.Write([]byte(document)))
	Must(0, z.Close())
	sum := sha256.Sum256([]byte(document))
	entry.ContentHash = format.ContentHash(sum[:])
	return index.StateBody.Name(entry.ContentHash), zipped.Bytes(), entry
}

// HashOf returns a snapshot's content hash.
func HashOf(version int, cut int64) string {
	_, _, entry := Snapshot(version, cut)
	return entry.ContentHash
}

// PathOf returns where production keeps a snapshot.
func PathOf(version int, cut int64) string {
	name, _, _ := Snapshot(version, cut)
	return "bodies/" + name[len("state-"):][:2] + "/" + name
}

// SizeOf returns the size of a snapshot's body.
func SizeOf(version int, cut int64) int64 {
	_, body, _ := Snapshot(version, cut)
	return int64(len(body))
}

// Offer offers a snapshot, with no digest, from a database that continues whatever was published.
func Offer(version int, cut int64) index.Offer {
	name, body, entry := Snapshot(version, cut)
	return index.Offer{Snapshots: []index.SnapshotOffer{{
		Generation: Generation(version),
		Entry:      entry,
		Make:       func(context.Context) (index.File, error) { return index.FileOf(name, body), nil },
		Witness:    continuing{},
	}}}
}

// A continuing witness agrees with the entry, and can tell nothing of the past.
type continuing struct{}

func (continuing) Compare(context.Context, index.Source, index.Entry) error { return nil }

func (continuing) Judge(_ context.Context, revisions []index.Revision) ([]index.Verdict, error) {
	return slices.Repeat([]index.Verdict{index.Unknown}, len(revisions)), nil
}

// BundleFile returns a bundle under the name of its content.
func BundleFile(bundle []byte) index.File {
	return index.FileOf(index.BundleBody.Name(identity.Processor(bundle)), bundle)
}

// WithBundle adds a version's bundle to an offer.
func WithBundle(version int, o index.Offer) index.Offer {
	o.Bundles = []index.File{BundleFile(Bundle(version))}
	return o
}

// WithDigest gives an offer's snapshot its digest, as a database does.
func WithDigest(o index.Offer) index.Offer {
	makeBody := o.Snapshots[0].Make
	o.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
		file, err := makeBody(ctx)
		if err != nil {
			return file, err
		}
		open := func(context.Context) (io.ReadCloser, error) { return file.Open() }
		file.Digest, err = verify.SnapshotDigest(ctx, verify.Body{Open: open}, format.Limits{})
		return file, err
	}
	return o
}

// Racing returns an offer during whose first merge a rival acts.
func Racing(o index.Offer, rival func()) index.Offer {
	makeBody, raced := o.Snapshots[0].Make, false
	o.Snapshots[0].Make = func(ctx context.Context) (index.File, error) {
		if !raced {
			raced = true
			rival()
		}
		return makeBody(ctx)
	}
	return o
}
