package verify_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/verify"
)

// Between blocks 1 and 2 rex leaves. A patch that forgets him has the same digests as one that does not.
func TestASnapshotsHistoryShowsADeleteThatAPatchLeavesOut(t *testing.T) {
	const (
		block2 = `{"number":2,"hash":"0x2","timestamp":2}`
		head   = `"processor":"p","takenAt":` + block2 + `,"floor":1,"cursor":{"key":"lastSync",` +
			`"value":"{\"context\":{},\"lastFromBlock\":0,\"latestBlock\":99,\"lastToBlock\":2}"}}` + "\n" +
			`{"declare":"pet","id":["name"],"fields":[]}` + "\n"
		block1 = `{"block":{"number":1,"hash":"0x1","timestamp":1}}` + "\n" + `{"entity":"pet"}` + "\n"
		change = `{"entity":"pet"}` + "\n" + `{"delete":["rex"]}` + "\n"
	)
	dir := t.TempDir()
	store := func(kind index.Kind, text string) (name, contentHash string) {
		contentHash = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
		check(t, os.WriteFile(filepath.Join(dir, kind.Name(contentHash)), []byte(text), 0o600))
		return kind.Name(contentHash), contentHash
	}
	rex, tom := digest.Of([]byte(`pet["rex"]`)), digest.Of([]byte(`pet["tom"]`))
	entry := index.Entry{Key: "g", Digest: tom.String(), Snapshot: index.Snapshot{Processor: "p", Floor: 1, Cut: 2}}
	entry.Snapshot.Body, entry.Snapshot.ContentHash = store(index.StateBody,
		`{"format":2,`+head+block1+`["rex"]`+"\n"+`["tom"]`+"\n"+`{"block":`+block2+"}\n"+change)

	for _, c := range []struct {
		name, changes string
		replaced      digest.Sum
		want          string
	}{
		{"a whole patch", change, rex, ""},
		{"one that forgets him", "", rex, "no patch names 1 of the rows"},
		{"one from a state that never had him", "", digest.Sum{}, ""},
	} {
		listed := index.Patch{From: index.Point{Cut: 1, Digest: tom.Plus(c.replaced).String()}, To: entry.Point()}
		const step = `{"patch":1,"from":{"cut":1,"digest":%q},"to":{"cut":2,"digest":%q},"snapshot":%q,"replaced":%q,`
		first := fmt.Sprintf(step, listed.From.Digest, entry.Digest, entry.ContentHash(), c.replaced)
		listed.Body, _ = store(index.PatchBody, first+head+`{"block":`+block2+"}\n"+c.changes)
		faults, err := verify.Patches(t.Context(), verify.Dir(dir, ""), entry, []index.Patch{listed}, format.Limits{})
		check(t, err)
		if (c.want == "") != (faults == nil) || !strings.Contains(fmt.Sprint(faults), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, faults, c.want)
		}
	}
}
