package produce

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/verify"
)

// entryAt returns what an entry of the plan's chain would say of an earlier cut.
func entryAt(t *testing.T, plan *Plan, cut int64) index.Entry {
	var text bytes.Buffer
	check(t, plan.WriteAsOf(t.Context(), &text, cut))
	site := t.TempDir()
	check(t, os.WriteFile(filepath.Join(site, "state"), text.Bytes(), 0o600))
	sum := must(
		verify.SnapshotDigest(t.Context(), verify.BodyOf(verify.Dir(site, ""), "state", ""), format.Limits{}),
	)(
		t,
	)
	return index.Entry{Snapshot: index.Snapshot{Cut: cut}, Digest: sum}
}

// netOf reads a patch with no code of the product. A row that it deletes has the value "gone".
func netOf(t *testing.T, patch []byte) rows {
	net, entity := rows{}, ""
	for text := range bytes.Lines(patch) {
		var row []any
		var line struct {
			Entity string
			Delete []any
		}
		if json.Unmarshal(text, &row) != nil {
			check(t, json.Unmarshal(text, &line))
		}
		switch {
		case row != nil:
			net[rowKey(entity, row[:len(row)-1])] = fmt.Sprint(row[len(row)-1])
		case line.Delete != nil:
			net[rowKey(entity, line.Delete)] = "gone"
		case line.Entity != "":
			entity = line.Entity
		}
	}
	return net
}

func (c *chain) netBetween(from, to int64) rows {
	before, after := c.at(from), c.at(to)
	net := maps.Clone(after)
	for key, value := range before {
		if now, stays := after[key]; !stays {
			net[key] = "gone"
		} else if now == value {
			delete(net, key)
		}
	}
	return net
}

func (c *chain) checkPatch(t *testing.T, offer index.SnapshotOffer, from index.Entry) index.File {
	t.Helper()
	to := index.Entry{Snapshot: offer.Entry}
	patch := must(offer.Patch(t.Context(), from, to))(t)
	text := inflated(t, patch)
	if got, want := netOf(t, text), c.netBetween(from.Cut(), to.Cut()); !maps.Equal(got, want) {
		t.Fatalf("from %d to %d: got %.500s, want %.500s", from.Cut(), to.Cut(), fmt.Sprint(got), fmt.Sprint(want))
	}
	if want := fmt.Sprintf("patch-%x.ndjson.gz", sha256.Sum256(text)); patch.Path != want {
		t.Errorf("it is named %s, want %s", patch.Path, want)
	}
	return patch
}

func offerFrom(t *testing.T, plan *Plan) index.SnapshotOffer {
	site := t.TempDir()
	must(Directory(t.Context(), site, plan.Offer(), index.Rules{}, false))(t)
	return must(From(t.Context(), site, FromOptions{}))(t).Snapshots[0]
}

func TestAPatchHoldsTheNetChanges(t *testing.T) {
	forSeeds(t, needs.Size(4, 20), func(t *testing.T, dice *rand.Rand) {
		c := randomChain(t, dice, 1+dice.IntN(25), 8, 3)
		plan := planOf(t, c.path, Options{History: snapshot.History{Depth: dice.Int64N(2) * dice.Int64N(30)}})
		withHistory := offerFrom(t, planOf(t, c.path, Options{History: snapshot.History{All: true}}))
		again := planOf(t, c.path, plan.options).Offer().Snapshots[0]
		for range 3 {
			from := entryAt(t, plan, c.blocks[0]+dice.Int64N(plan.Cut-c.blocks[0]+1))
			first := c.checkPatch(t, plan.Offer().Snapshots[0], from)
			if second := c.checkPatch(t, again, from); second.Path != first.Path {
				t.Errorf("the same input gave %s, and then %s", first.Path, second.Path)
			}
			c.checkPatch(t, withHistory, from)
		}
	})
}

func TestAPatchOfMoreRowsThanAreSortedInMemory(t *testing.T) {
	needs.LongRun(t)
	const count = 70_000
	c := &chain{path: filepath.Join(t.TempDir(), "pets.db"), blocks: []int64{1, 2}, after: map[int64]rows{1: {}, 2: {}}}
	fold := must(testrepos.OpenFold(c.path, petProcessor(t, 0)))(t)
	fold.Block(format.Block{Number: 1, Hash: "0x1"})
	fold.Block(format.Block{Number: 2, Hash: "0x2"})
	fold.Exec(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)
		INSERT INTO "<ns>_owner" SELECT NULL, i, 1, 1 + (i > 9), iif(i > 9, NULL, 2) FROM n`, count)
	fold.Advance(2, 2)
	check(t, fold.Close())
	for i := range count {
		c.after[int64(min(2, 1+i/10))][rowKey("owner", []any{fmt.Sprint(i)})] = "1"
	}
	plan := planOf(t, c.path, Options{})
	c.checkPatch(t, plan.Offer().Snapshots[0], entryAt(t, plan, 1))
}

func TestThereIsNoPatchIfTheChangesCannotBeTold(t *testing.T) {
	sample, early := newSample(t, 1)
	must(sample.FoldTo(3))(t)
	plan := planOf(t, sample.Path, Options{})
	from := entryAt(t, plan, early.Cut)
	noDigest, otherState := from, from
	noDigest.Digest, otherState.Digest = "", strings.Repeat("1", 32)
	expectNone := func(name string, offer index.SnapshotOffer, from index.Entry) {
		if patch := must(offer.Patch(t.Context(), from, index.Entry{Snapshot: offer.Entry}))(t); patch.Path != "" {
			t.Errorf("%s: got %s", name, inflated(t, patch))
		}
	}
	expectNone("an entry with no digest", plan.Offer().Snapshots[0], noDigest)
	expectNone("another state", plan.Offer().Snapshots[0], otherState)
	expectNone("a snapshot with no history", offerFrom(t, plan), from)
	change(t, sample, func(fold *testrepos.Fold) { fold.Prune(plan.Cut) })
	expectNone("a pruned database", planOf(t, sample.Path, Options{}).Offer().Snapshots[0], from)
}

// A patched is a site of the sample game, with a patch for each hour after the first.
type patched struct {
	dir   string
	entry index.Entry
	list  []index.Patch
}

func newPatched(t *testing.T, hours int) patched {
	sample, _ := newSample(t, 1)
	p := patched{dir: t.TempDir()}
	for hour := 1; hour <= hours; hour++ {
		must(sample.FoldTo(hour))(t)
		offer := planOf(t, sample.Path, Options{}).Offer().Snapshots[0]
		body := must(offer.Make(t.Context()))(t)
		from := p.entry
		p.entry = index.Entry{Key: offer.Generation, Snapshot: offer.Entry, Digest: body.Digest}
		p.entry.Snapshot.Body, p.entry.Snapshot.ContentHash = body.Path, index.HashOf(body.Path)
		p.store(t, body)
		if hour > 1 {
			patch := must(offer.Patch(t.Context(), from, p.entry))(t)
			p.store(t, patch)
			p.list = append(
				p.list,
				index.Patch{Body: patch.Path, Size: patch.Size, From: pointOf(from), To: pointOf(p.entry)},
			)
		}
	}
	return p
}

func pointOf(e index.Entry) index.Point { return index.Point{Cut: e.Cut(), Digest: e.Digest} }

func (p patched) store(t *testing.T, file index.File) {
	check(t, os.WriteFile(filepath.Join(p.dir, file.Path), must(io.ReadAll(must(file.Open())(t)))(t), 0o600))
}

// rewrite replaces the first match in a patch, and lists it with its new hash and size.
func (p patched) rewrite(t *testing.T, position int, pattern, with string) {
	listed := &p.list[position]
	text := string(inflated(t, index.FileOf("", must(os.ReadFile(filepath.Join(p.dir, listed.Body)))(t))))
	match := regexp.MustCompile(pattern).FindStringIndex(text)
	if match == nil {
		t.Fatalf("%s is not in %s", pattern, text)
	}
	text = text[:match[0]] + with + text[match[1]:]
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(io.WriteString(zip, text))(t)
	check(t, zip.Close())
	listed.Body, listed.Size = fmt.Sprintf("patch-%x.ndjson.gz", sha256.Sum256([]byte(text))), int64(zipped.Len())
	p.store(t, index.FileOf(listed.Body, zipped.Bytes()))
}

func TestVerifyFindsEachFaultOfAChain(t *testing.T) {
	sound := newPatched(t, 5) // nobody plays in the last two hours
	if idle := sound.list[3]; idle.Size > 1000 {
		t.Errorf("an idle hour takes %d bytes", idle.Size)
	}
	const aRow = `(?m)^\[.*\n`
	for want, spoil := range map[string]func(p *patched){
		"":                               func(*patched) {},
		"body-missing":                   func(p *patched) { p.list[1].Body = index.PatchBody.Name(p.entry.ContentHash()) },
		"and is listed with":             func(p *patched) { p.list[1].Size++ },
		"the next patch starts":          func(p *patched) { p.list = slices.Delete(p.list, 1, 2) },
		"the entry is at cut":            func(p *patched) { p.list = p.list[:3] },
		"and is listed from":             func(p *patched) { p.list[0].From.Cut-- },
		"does not have a patch's name":   func(p *patched) { p.list[0].Body = p.entry.Body() },
		"its rows lead to the state":     func(p *patched) { p.rewrite(t, 0, aRow, "") },
		"its cursor, floor or takenAt":   func(p *patched) { p.rewrite(t, 3, `lastFromBlock\\":`, `lastFromBlock\":1`) },
		"it leads to the snapshot":       func(p *patched) { p.rewrite(t, 3, `"snapshot":"sha256:`, `"snapshot":"sha256:0`) },
		"it is of processor":             func(p *patched) { p.rewrite(t, 2, `"processor":"`, `"processor":"0`) },
		"does not declare the entities":  func(p *patched) { p.rewrite(t, 0, `"fields":\[\["`, `"fields":[["x`) },
		"is not a head of patch 1":       func(p *patched) { p.rewrite(t, 0, `"patch":1`, `"format":2`) },
		"leaves 1 of its rows otherwise": func(p *patched) { p.deleteALiveRow(t) },
		"hash-mismatch": func(p *patched) {
			other := must(os.ReadFile(filepath.Join(p.dir, p.list[1].Body)))(t)
			p.list[1].Body = index.PatchBody.Name("sha256:" + strings.Repeat("0", 64))
			p.store(t, index.FileOf(p.list[1].Body, other))
		},
	} {
		p := sound
		p.list = slices.Clone(p.list)
		spoil(&p)
		faults := must(verify.Patches(t.Context(), verify.Dir(p.dir, ""), p.entry, p.list, format.Limits{}))(t)
		if (want == "") != (faults == nil) || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("got %v, want %q", faults, want)
		}
	}
}

// deleteALiveRow spoils the last patch in a way that its digests do not show.
func (p patched) deleteALiveRow(t *testing.T) {
	state := string(inflated(t, index.FileOf("", must(os.ReadFile(filepath.Join(p.dir, p.entry.Body())))(t))))
	declarations := strings.Join(regexp.MustCompile(`(?m)^\{"declare".*\n`).FindAllString(state, -1), "")
	id := regexp.MustCompile(`\{"entity":"player"\}\n\[("\w+")`).FindStringSubmatch(state)[1]
	p.rewrite(t, 3, `\{"block"`, declarations+`{"block"`)
	p.rewrite(t, 3, `\z`, `{"entity":"player"}`+"\n"+`{"delete":[`+id+"]}\n")
}
