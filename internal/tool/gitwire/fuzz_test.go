package gitwire

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

func FuzzObject(f *testing.F) {
	f.Add([]byte("100644 a\x00aaaaaaaaaaaaaaaaaaaa40000 b\x00bbbbbbbbbbbbbbbbbbbb"))
	const commit = "tree %s\nparent %[1]s\nauthor A <a> 1 +0000\ncommitter C <c> 1 +0000\n\nmessage\n"
	f.Add(fmt.Appendf(nil, commit, emptyTree))
	f.Fuzz(func(t *testing.T, data []byte) {
		commit, err := parseCommit(plumbing.Hash{1}, data)
		if err == nil && !bytes.Contains(data, []byte(commit.Message)) {
			t.Errorf("the message %q is not in the commit", commit.Message)
		}
		entries, _ := parseTree(data)
		for _, entry := range entries {
			if !bytes.Contains(data, append([]byte(" "+entry.Name+"\x00"), entry.Hash[:]...)) {
				t.Errorf("the entry %v is not in the tree", entry)
			}
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add([]byte("001e# service=git-upload-pack\n0000000eversion 2\n0012fetch=filter\n0000"))
	f.Add([]byte("0009\x01PACK0009\x02wait0009\x03fail0000"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = newPackets(plumbing.ZeroHash, bytes.NewReader(data)).advertisement(uploadPack) // it must not panic
		var payload bytes.Buffer
		_, err := newPackets(plumbing.ZeroHash, bytes.NewReader(data)).bands(&payload)
		if err == nil && payload.Len() >= len(data) {
			t.Errorf("%d bytes gave %d", len(data), payload.Len())
		}
	})
}
