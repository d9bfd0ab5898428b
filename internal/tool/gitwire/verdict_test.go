package gitwire

import (
	"net/url"
	"testing"
)

func TestAFailedIndexPackIsAPassingFault(t *testing.T) {
	where := &url.URL{Scheme: "https", Host: "git.example"}
	want := hostFault(where, "").reason
	for _, status := range []string{"index-pack failed", "unpack index-pack failed", "index-pack abnormal exit"} {
		if got := refused(where, status, "").reason; got != want {
			t.Errorf("%q is %s, want %s", status, got, want)
		}
	}
	if got := refused(
		where,
		"index-pack failed",
		"fatal: pack exceeds maximum allowed size",
	).reason; got != reasonPolicy {
		t.Errorf("a pack that is too large is %s", got)
	}
}
