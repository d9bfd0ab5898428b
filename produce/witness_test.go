package produce

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/digest"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/verify"
)

// A oneBody is a site whose every path has the same file, or the same failure.
type oneBody struct {
	index.Site
	file  index.File
	err   error
	opens int
}

func (s *oneBody) Open(context.Context, string) (io.ReadCloser, error) {
	s.opens++
	if s.err != nil {
		return nil, s.err
	}
	return s.file.Open()
}

func bodyOf(file index.File) verify.Body {
	_, contentHash, _ := index.ParseName(file.Path)
	return verify.BodyOf(&oneBody{file: file}, file.Path, contentHash)
}

// snapshotEntry returns what publishing a plan's snapshot would leave on a site.
func snapshotEntry(t *testing.T, plan *Plan) (index.Entry, *oneBody) {
	t.Helper()
	offer := plan.Offer().Snapshots[0]
	file := must(offer.Make(t.Context()))(t)
	offer.Entry.Body, offer.Entry.ContentHash = file.Path, bodyOf(file).ContentHash
	return index.Entry{Key: offer.Generation, Snapshot: offer.Entry, Digest: file.Digest}, &oneBody{file: file}
}

func seedEntry(t *testing.T, plan *Plan) (index.Entry, *oneBody) {
	t.Helper()
	offer := plan.Offer().Seeds[0]
	file, _, err := offer.Make(t.Context())
	check(t, err)
	offer.Entry.Body, offer.Entry.ContentHash = file.Path, bodyOf(file).ContentHash
	entry := index.Entry{Key: offer.Entry.Stream, IsSeed: true, Seed: offer.Entry, Digest: file.Digest}
	return entry, &oneBody{file: file}
}

func withoutDigest(entry index.Entry) index.Entry {
	entry.Digest = ""
	return entry
}

// wantRefusal checks an error's reason, and that its problem or its fix has each of the words.
func wantRefusal(t *testing.T, err error, reason string, words ...string) {
	t.Helper()
	if format.Reason(err) != reason || (err == nil) != (reason == "") {
		t.Fatalf("got %v, want the reason %q", err, reason)
	}
	for _, word := range words {
		if said := format.Explain(err); !strings.Contains(said.Problem+"\n"+said.Fix, word) {
			t.Errorf("no %q in:\n%s\n%s", word, said.Problem, said.Fix)
		}
	}
}

func TestEveryWayToADigestGivesTheSame(t *testing.T) {
	forSeeds(t, needs.Size(3, 12), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 25, 8, 6)
		plan := planOf(t, c.path, Options{History: snapshot.History{Depth: dice.Int64N(2) * dice.Int64N(60)}})
		own, site := snapshotEntry(t, plan)
		if read := must(verify.SnapshotDigest(t.Context(), bodyOf(site.file), format.Limits{}))(t); read != own.Digest {
			t.Fatalf("the scan gives %s, and the body %s", own.Digest, read)
		}
		var revisions []index.Revision
		var want []index.Verdict
		for cut := c.blocks[0]; cut <= plan.Cut; cut++ {
			var text strings.Builder
			check(t, plan.WriteAsOf(t.Context(), &text, cut))
			body := bodyOf(index.FileOf("", []byte(text.String())))
			sum := must(verify.SnapshotDigest(t.Context(), body, format.Limits{}))(t)
			for _, digest := range []string{sum, strings.Repeat("1", 32), ""} {
				revisions = append(revisions, index.Revision{Generation: own.Key, Cut: cut, Digest: digest})
			}
			want = append(want, index.Agrees, index.Differs, index.Unknown)
		}
		witnesses := map[string]index.Witness{
			"walking back": plan.Offer().Snapshots[0].Witness,
			"in one pass":  must(openTest(t, c.path).Witness(t.Context(), AsOf{}, format.Limits{}))(t),
		}
		for name, witness := range witnesses {
			if got := must(witness.Judge(t.Context(), revisions))(t); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", name, got, want)
			}
		}
	})
}

// editedSample is the sample game at an hour, after some SQL.
func editedSample(t *testing.T, hours int, statements string) testrepos.Sample {
	t.Helper()
	sample, folded := newSample(t, hours)
	execSQL(t, sample.Path, strings.ReplaceAll(statements, "<ns>", folded.Generation))
	return sample
}

func TestComparingASnapshot(t *testing.T) {
	entry, published := snapshotEntry(t, planOf(t, editedSample(t, 7, "").Path, Options{}))
	cut, takenAt := entry.Cut(), entry.Snapshot.TakenAt.Number
	seam := func(key, member string, height int64) string {
		return fmt.Sprintf(`INSERT INTO _<ns>_seam VALUES ('%s', '{"format":1,"%s":%d}');`, key, member, height)
	}
	late := fmt.Sprintf(`DELETE FROM _<ns>_blocks WHERE number <= %d;`, cut)
	reorg := fmt.Sprintf(`UPDATE _<ns>_blocks SET hash = '0xother' WHERE number = %d;`, takenAt)
	for name, c := range map[string]struct {
		hours  int
		edit   string
		reason string
		words  []string
	}{
		"a later hour":      {9, "", "", nil},
		"pruned to the cut": {9, seam("retentionEnforcement", "floor", cut), "", nil},
		"pruned above it":   {9, seam("retentionEnforcement", "floor", cut+1), index.NotCompared, []string{"pruned below"}},
		"installed above":   {9, late + seam("snapshotOrigin", "block", cut+1), index.NotCompared, []string{"starts from"}},
		"a lower cut":       {6, "", index.NotCompared, []string{"own cut is lower"}},
		"a late start":      {9, late, index.Contradicts, []string{"starts late", "0 in the database"}},
		"a deep reorg":      {9, reorg, index.Contradicts, []string{"0xother", "reorg deeper"}},
		"a reorg, pruned":   {9, reorg + seam("retentionEnforcement", "floor", cut+1), index.Contradicts, []string{"reorg deeper"}},
		"an emptied table": {
			9, `DELETE FROM "<ns>_crop"`, index.Contradicts,
			[]string{"crop has 3 rows published and 0 in the database", "removed wheat", "prune", "good database", "--correct"},
		},
		"a changed row": {
			9, `UPDATE "<ns>_crop" SET sacks = -7 WHERE name = 'wheat'`, index.Contradicts,
			[]string{"1 changed", "changed wheat: sacks", "→ -7"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf(t, editedSample(t, c.hours, c.edit).Path, Options{})
			snapshotEntry(t, plan)
			witness, site := plan.Offer().Snapshots[0].Witness, &oneBody{file: published.file}
			wantRefusal(t, witness.Compare(t.Context(), site, entry), c.reason, c.words...)
			if site.opens > 0 && c.reason != index.Contradicts {
				t.Error("it read the body, although the digest was enough")
			}
			wantRefusal(t, witness.Compare(t.Context(), site, withoutDigest(entry)), c.reason, c.words...)
		})
	}
}

// checkUnreadableBodies takes a witness that differs from the entry.
func checkUnreadableBodies(t *testing.T, witness index.Witness, entry index.Entry) {
	outage := errors.New("the host is down")
	noDigest := withoutDigest(entry)
	missing, down := &oneBody{err: fs.ErrNotExist}, &oneBody{err: outage}
	garbled := &oneBody{file: index.FileOf("", []byte("garbage"))}
	for _, site := range []*oneBody{missing, down, garbled} {
		wantRefusal(t, witness.Compare(t.Context(), site, entry), index.Contradicts, "cannot be listed", "--correct")
	}
	wantRefusal(t, witness.Compare(t.Context(), missing, noDigest), index.NotCompared, "missing")
	wantRefusal(t, witness.Compare(t.Context(), garbled, noDigest), index.NotCompared, "not sound")
	if err := witness.Compare(t.Context(), down, noDigest); !errors.Is(err, outage) {
		t.Errorf("got %v, want the host's failure", err)
	}
}

func TestComparingWithABodyThatCannotBeRead(t *testing.T) {
	good := planOf(t, editedSample(t, 7, "").Path, Options{Seed: true})
	const edit = `DELETE FROM "<ns>_crop"; DELETE FROM _emissions WHERE seq = 2`
	bad := planOf(t, editedSample(t, 9, edit).Path, Options{})
	state, _ := snapshotEntry(t, good)
	checkUnreadableBodies(t, bad.Offer().Snapshots[0].Witness, state)
	logs, _ := seedEntry(t, good)
	checkUnreadableBodies(t, bad.Offer().Snapshots[0].StreamWitness, logs)
}

func TestComparingASeed(t *testing.T) {
	entry, site := seedEntry(t, planOf(t, editedSample(t, 7, "").Path, Options{Seed: true}))
	read := must(verify.RevisionDigest(t.Context(), bodyOf(site.file), entry.Revision(), format.Limits{}))(t)
	if read != entry.Digest {
		t.Fatalf("the scan gives %s, and the body %s", entry.Digest, read)
	}
	const late = `UPDATE _stream_coverage SET startBlock = 1003000;`
	const lastPublished = `(SELECT max(seq) FROM _emissions WHERE alive AND blockNumber <= 1012000)`
	const otherNode = `UPDATE _emissions SET blockTimestamp = NULL, address = upper(address), seq = seq + 100000`
	for name, c := range map[string]struct {
		hours   int
		edit    string
		verdict index.Verdict
		reason  string
		words   []string
	}{
		"a later hour":     {9, "", index.Agrees, "", nil},
		"another node":     {9, otherNode, index.Agrees, "", nil},
		"an earlier start": {9, `UPDATE _stream_coverage SET startBlock = 5`, index.Agrees, "", nil},
		"a late start":     {9, late, index.Unknown, "", nil},
		"a lower cut":      {6, "", index.Unknown, index.NotCompared, []string{"final only through"}},
		"a missing log": {
			9, `DELETE FROM _emissions WHERE seq = ` + lastPublished,
			index.Differs, index.Contradicts, []string{"1 removed, 0 added", "removed log", "--correct"},
		},
		"a late start and other data": {
			9, late + `UPDATE _emissions SET data = '0x' WHERE seq = ` + lastPublished,
			index.Unknown, index.Contradicts, []string{"1 changed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := editedSample(t, c.hours, c.edit).Path
			plan := planOf(t, path, Options{Seed: true})
			seedEntry(t, plan)
			for _, witness := range []index.Witness{
				plan.Offer().Seeds[0].Witness,
				planOf(t, path, Options{}).Offer().Snapshots[0].StreamWitness,
				must(openTest(t, path).StreamWitness(t.Context(), "", plan.Stream, format.Limits{}))(t),
			} {
				if got := must(witness.Judge(t.Context(), []index.Revision{entry.Revision()}))(t); got[0] != c.verdict {
					t.Errorf("the verdict is %d, want %d", got[0], c.verdict)
				}
				wantRefusal(t, witness.Compare(t.Context(), site, entry), c.reason, c.words...)
				wantRefusal(t, witness.Compare(t.Context(), site, withoutDigest(entry)), c.reason, c.words...)
			}
		})
	}
	streamless := planOf(t, editedSample(t, 9, `DELETE FROM _stream_coverage`).Path, Options{})
	err := streamless.Offer().Snapshots[0].StreamWitness.Compare(t.Context(), site, entry)
	wantRefusal(t, err, index.NotCompared, "does not store")
}

func TestATrailAnswersOnlyForTheBlocksThatItRemembers(t *testing.T) {
	const blocks = 70_000
	var hasher digest.Hasher
	written, want := &trail{}, map[int64]digest.Sum{}
	for block := int64(2); block <= 2*blocks; block += 2 {
		event := &seed.Event{BlockNumber: block}
		written.add(event)
		want[block] = want[block-2].Plus(hasher.Event(event))
	}
	for block, wantKnown := range map[int64]bool{1: false, 2: false, 100_000: true, 100_001: true, 2 * blocks: true} {
		if sum, known := written.through(block); known != wantKnown || known && sum != want[block&^1] {
			t.Errorf("through block %d: got %v, %t", block, sum, known)
		}
	}
}
