package gitlayout_test

import (
	"flag"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
)

// A machine runs commands at random beside a model of what they must leave.
type machine struct {
	*world
	archive     *world
	cut         int64            // the highest so far
	entries     map[int]int64    // production's cut of each version
	held        map[int]bool     // by version
	pins        map[string]bool  // by content hash
	commits     map[string][]any // since the last compaction, each publication's version and cut
	notRestored map[string]bool  // pins that were withdrawn when another tool may have removed their bodies
	withdrawn   string           // efgit-withdrawn.json as the last rollback left it
	wrecked     bool             // another tool may have damaged the branch
}

func TestNoNamedOrPinnedBodyIsEverMissing(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.steps": "40", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			must(0, f.Value.Set(value))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{
			world:       newWorld(t),
			archive:     newWorld(t),
			entries:     map[int]int64{},
			held:        map[int]bool{},
			pins:        map[string]bool{},
			notRestored: map[string]bool{},
			commits:     map[string][]any{},
		}
		m.publishOne(t)
		t.Repeat(map[string]func(*rapid.T){
			"publish":       m.publishOne,
			"publish again": m.publishOne,
			"preview":       m.previewOne,
			"prune":         m.pruneOld,
			"pin":           m.pinOne,
			"unpin":         m.unpinOne,
			"rollback":      m.rollBack,
			"release":       m.release,
			"restore":       m.restore,
			"compact":       m.compact,
			"foreign":       m.meddle,
		})
		m.restore(t)
		m.sound()
	})
}

func version(t *rapid.T) int { return rapid.IntRange(1, 3).Draw(t, "version") }

// done judges a command's error, and reports whether the command ran.
func (m *machine) done(err error, excused ...string) bool {
	m.Helper()
	if reason := format.Reason(err); m.wrecked && reason == gitlayout.Damaged || slices.Contains(excused, reason) {
		return false
	}
	m.ok(err)
	return true
}

// check compares the branch, as git shows it, with the model.
func (m *machine) check() {
	m.Helper()
	m.equal("cuts", m.cuts(3), []int64{m.entries[1], m.entries[2], m.entries[3]})
	files := m.files()
	for _, file := range files {
		if dir, name := path.Split(file); name == index.FileName && (dir == "" || !m.wrecked) {
			for _, body := range must(index.Read(strings.NewReader(m.git("show", "gh-pages:"+file)), format.Limits{})).Bodies() {
				m.equal(file+" names "+body, slices.Contains(files, path.Join(dir, body)), true)
			}
		}
	}
	for pin := range m.pins {
		present := slices.ContainsFunc(files, func(f string) bool { return path.Base(f) == index.StateBody.Name(pin) })
		m.equal("pinned "+pin, present || m.notRestored[pin], true)
	}
	m.equal("the withdrawn bodies", m.withdrawnList(files), m.withdrawn)
	for v, cut := range m.entries {
		m.equal("an entry is withdrawn", strings.Contains(m.withdrawn, hashOf(v, cut)), false)
	}
}

func (m *machine) withdrawnList(files []string) string {
	if !slices.Contains(files, "efgit-withdrawn.json") {
		return ""
	}
	// An empty list is as good as none.
	if list := m.git("show", "gh-pages:efgit-withdrawn.json"); strings.Contains(list, "sha256:") {
		return list
	}
	return ""
}

func (m *machine) publishOne(t *rapid.T) {
	v := version(t)
	m.cut += 10
	m.now = m.now.Add(time.Hour)
	done, err := m.Publish(ctx, offer(v, m.cut), gitlayout.PublishOptions{})
	if m.held[v] && format.Reason(err) != gitlayout.Damaged {
		m.equal("publishing a held generation", format.Reason(err), index.Held)
	} else if m.done(err) {
		m.entries[v], m.commits[done.Commit] = m.cut, []any{v, m.cut}
		m.check()
	}
}

func (m *machine) previewOne(t *rapid.T) {
	v := version(t)
	// At production's own cut the preview names production's body.
	options := gitlayout.PublishOptions{Preview: &gitlayout.Preview{Name: "pr-1"}}
	_, err := m.Publish(ctx, offer(v, max(m.entries[v], 1)), options)
	m.done(err, index.OlderCut)
}

func (m *machine) pruneOld(t *rapid.T) {
	m.now = m.now.Add(2 * time.Hour)
	if m.done(second(m.Prune(ctx, 0, rapid.IntRange(0, 1).Draw(t, "keep")))) {
		m.check()
	}
}

func (m *machine) pinOne(t *rapid.T) {
	v := version(t)
	if m.entries[v] == 0 {
		t.Skip("no entry")
	}
	if contentHash, _, err := m.Pin(ctx, hashOf(v, m.entries[v]), ""); m.done(err) {
		m.pins[contentHash] = true
		m.check()
	}
}

func (m *machine) unpinOne(t *rapid.T) {
	if len(m.pins) == 0 {
		t.Skip("no pin")
	}
	pin := rapid.SampledFrom(slices.Sorted(maps.Keys(m.pins))).Draw(t, "pin")
	if contentHash, _, err := m.Unpin(ctx, pin, ""); m.done(err) {
		delete(m.pins, contentHash)
		m.check()
	}
}

func (m *machine) rollBack(t *rapid.T) {
	if len(m.commits) == 0 {
		t.Skip("no commit")
	}
	commit := rapid.SampledFrom(slices.Sorted(maps.Keys(m.commits))).Draw(t, "commit")
	v, cut := m.commits[commit][0].(int), m.commits[commit][1].(int64)
	if m.done(second(m.Rollback(ctx, generation(v), commit, ""))) {
		m.entries[v], m.held[v] = cut, true
		m.withdrawn = m.withdrawnList(m.files())
		m.check()
	}
}

func (m *machine) release(t *rapid.T) {
	if v := version(t); m.done(second(m.Release(ctx, generation(v), "")), gitlayout.UnknownGeneration) {
		m.held[v] = false
		m.check()
	}
}

func (m *machine) restore(*rapid.T) {
	restored, err := m.Restore(ctx, nil)
	m.ok(err)
	indexes := m.git("show", "gh-pages:publication.json")
	if m.has("previews/pr-1/publication.json") {
		indexes += m.git("show", "gh-pages:previews/pr-1/publication.json")
	}
	for _, body := range restored.Bodies {
		_, contentHash, _ := index.ParseName(body.Path)
		unwanted := strings.Contains(m.withdrawn, contentHash) && !strings.Contains(indexes, contentHash)
		m.equal("a withdrawn body is back", unwanted, false)
	}
	for pin := range m.pins {
		m.notRestored[pin] = m.notRestored[pin] || m.wrecked && strings.Contains(m.withdrawn, pin)
	}
	m.wrecked = false
	m.check()
}

func (m *machine) compact(*rapid.T) {
	before := m.log()
	if m.done(second(m.Compact(ctx, m.archive.Branch))) {
		clear(m.commits)
		m.equal("the log", m.log(), before)
		m.check()
	}
}

func (m *machine) meddle(t *rapid.T) {
	act := rapid.SampledFrom([]string{"app", "wipe", "remove", "corrupt", "old index"}).Draw(t, "act")
	files := m.files()
	file := rapid.SampledFrom(files).Draw(t, "file")
	m.wrecked = m.wrecked || act != "app"
	m.foreign(func(c checkout) {
		switch act {
		case "app":
			c.write("app.js", []byte(m.now.String()))
		case "wipe":
			c.deploy()
		case "remove":
			c.remove(file)
			c.write("app.js", nil)
		case "corrupt":
			if strings.HasPrefix(file, "bodies/") {
				c.write(file, []byte("garbage"))
			}
		case "old index":
			if old := slices.Sorted(maps.Keys(m.commits)); old != nil {
				c.git("checkout", old[0], "--", index.FileName)
			}
		}
	})
}
