// Package identity computes the names that an app and its publisher must agree on.
//
// [ParseSource] reads the contracts that an app indexes and [ParseConfig] its
// stream config. Together they give the [Stream] digest. A bundle's bytes give
// the [Processor] identity, and a stream and a processor the [Generation]
// digest, which is the key of an app's entry in the index.
//
// The values are etherfold's, and never change for the same input.
package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// Processor returns the identity of a bundle.
func Processor(bundle []byte) string {
	sum := sha256.Sum256(bundle)
	return format.ContentHash(sum[:])
}

// Generation returns the digest of a processor on a stream.
func Generation(stream, processor string) string {
	members := jsjson.NewObject("rule", "etherfold/generation/1", "stream", stream, "processor", processor)
	return digest(canonical(members))
}

// Stream returns the digest of the logs that a source and a config select.
func Stream(source []SourceHash, config Config) string {
	return digest(StreamPreimage(source, config))
}

// StreamPreimage returns the text that [Stream] hashes, for finding why two digests differ.
func StreamPreimage(source []SourceHash, config Config) string {
	return streamPreimage(source, config.object())
}

// AsWritten returns the stream digest and the config hash by which a seed is
// judged. Its config is any JSON, which the digest takes without resolving it.
func AsWritten(source []SourceHash, config []byte, limits format.Limits) (stream, configHash string, err error) {
	written, err := jsjson.Parse(config, limits.OrDefault().Depth)
	if err != nil {
		return "", "", err
	}
	given, _ := written.(*jsjson.Object)
	resolved, err := resolve(given)
	if err != nil {
		return "", "", err
	}
	return digest(streamPreimage(source, written)), simpleHash(resolved), nil
}

func streamPreimage(source []SourceHash, config any) string {
	var filter []any
	for _, entry := range source {
		if entry.StreamHash != "" {
			filter = append(filter, entry.StreamHash)
		}
	}
	return canonical(jsjson.NewObject("rule", "etherfold/stream/1", "filter", sortedSet(filter), "config", config))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// FinalityOf returns the finality with which a source and a config give one of the streams.
// It is false if the streams differ from them in more than that.
func FinalityOf(streams []string, hashes []SourceHash, config Config) (int64, bool) {
	const highest = 10_000 // far above any chain's, and tried in a fraction of a second
	for blocks := range int64(highest + 1) {
		if slices.Contains(streams, Stream(hashes, config.WithFinality(blocks))) {
			return blocks, true
		}
	}
	return 0, false
}
