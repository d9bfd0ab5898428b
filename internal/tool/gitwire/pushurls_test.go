package gitwire

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEveryPushURLGetsTheWholeBranch(t *testing.T) {
	first, second, h := newBare(t), newBare(t), &history{}
	check(h.push(t, open(t, first, Options{}), []byte("before the second was added")))
	configure(t, "remote.site.url", first, "remote.site.pushurl", second, "remote.site.pushurl", first)
	r := open(t, "site", Options{})
	check(h.push(t, r, []byte("to both")))
	h.readBack(t, open(t, first, Options{}))
	h.readBack(t, open(t, second, Options{}))

	hook := script(t, filepath.Join(second, "hooks", "pre-receive"), "exit 1")
	wantFailure(t, h.push(t, r, []byte("to one")), reasonPolicy, "landed on "+first)
	wantFailure(t, r.CatchUp(t.Context(), branch, h.tip), reasonPolicy)
	check(os.Remove(hook))
	check(r.CatchUp(t.Context(), branch, h.tip))
	h.readBack(t, open(t, second, Options{}))

	other := *h
	other.files = nil
	check(other.push(t, open(t, second, Options{}), []byte("only there")))
	wantFailure(t, h.push(t, r, []byte("diverged")), reasonPushURL)
}

func TestAPushURLThatIsAheadOfTheFetchURLIsReadInstead(t *testing.T) {
	fetched, pushed, h := newBare(t), newBare(t), &history{}
	check(h.push(t, open(t, fetched, Options{}), []byte("one")))
	configure(t, "remote.site.url", fetched, "remote.site.pushurl", pushed)
	for _, content := range []string{"two", "three"} {
		r := open(t, "site", Options{})
		check(r.ChooseSource(t.Context(), branch))
		if tip := must(r.Ref(t.Context(), branch)); tip != h.tip {
			t.Fatalf("%s would be built on %s, not on %s", content, tip, h.tip)
		}
		check(h.push(t, r, []byte(content)))
	}
	h.readBack(t, open(t, pushed, Options{}))
}

func TestAPushURLThatCannotBeOpenedStopsOnlyWrites(t *testing.T) {
	dir, h := newBare(t), &history{}
	check(h.push(t, open(t, dir, Options{}), []byte("one")))
	configure(t, "remote.site.url", dir, "remote.site.pushurl", "no_push")
	r := open(t, "site", Options{})
	h.readBack(t, r)
	wantFailure(t, r.CheckWritable(t.Context(), branch), reasonNoRepository, "no_push")
	wantFailure(t, h.push(t, r, []byte("two")), reasonNoRepository, "no_push")
}
