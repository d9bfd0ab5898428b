package gitwire

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

func TestALocalBodyIsAnObjectLikeAnyOther(t *testing.T) {
	withAndWithoutGit(t, func(t *testing.T, open func(*testing.T, string, Options) *Repo) {
		dir, h := newBare(t), &history{}
		r := open(t, dir, Options{})
		check(h.push(t, r, noise(1, compressedFrom-1), noise(2, compressedFrom), noise(3, 2*compressedFrom)))
		git(t, dir, "fsck", "--strict")
		if counts := git(t, dir, "count-objects", "-v"); !strings.Contains(counts, "\ngarbage: 0\n") {
			t.Errorf("git counts %s", counts)
		}
		h.readBack(t, r)
	})
}

func TestWithoutGitContentThatChangesLeavesNoFile(t *testing.T) {
	for _, size := range []int{3, compressedFrom} {
		dir := newBare(t)
		u, objects := new(history).add(t, noise(1, size))
		objects[0].Open = inMemory(plumbing.BlobObject, noise(2, size)).Open
		err := openWithoutGit(t, dir, Options{}).Push(t.Context(), u, objects[:1])
		left := slices.Concat(
			must(filepath.Glob(filepath.Join(dir, "objects", "*", "*"))),
			must(filepath.Glob(filepath.Join(dir, "objects", "tmp*"))),
		)
		if err == nil || !strings.Contains(err.Error(), "changed") || left != nil {
			t.Errorf("%d bytes gave %v, and the files %q", size, err, left)
		}
	}
}

func TestTheGCAfterABodyFindsDeltasUnlessItIsTurnedOff(t *testing.T) {
	for autoGC, wantPacks := range map[string]int{"true": 1, "false": 2} {
		dir, h := newBare(t), &history{}
		r := open(t, dir, Options{})
		body := noise(1, 2*compressedFrom)
		for _, content := range [][]byte{body, []byte("small")} {
			check(h.push(t, r, content))
			git(t, dir, "repack", "-dq")
		}
		git(t, dir, "config", "receive.autoGC", autoGC)
		git(t, dir, "config", "gc.autoPackLimit", "1")
		git(t, dir, "config", "gc.autoDetach", "false")
		check(h.push(t, r, slices.Concat(body, []byte("more"))))

		packs := must(filepath.Glob(filepath.Join(dir, "objects", "pack", "*.pack")))
		if len(packs) != wantPacks {
			t.Fatalf("with receive.autoGC=%s the packs are %q", autoGC, packs)
		}
		if size := len(readText(packs[0])); size > len(body)*3/2 {
			t.Errorf("two bodies that differ by four bytes take %d", size)
		}
	}
}
