package gitwire

import (
	"net/url"
	"testing"
)

func TestAFailedIndexPackIsAPassingFault(t *testing.T) {
	where := &url.URL{Scheme: "https", Host: "git.example"}
	want := hostFault(where, "").Reason
	for _, status := range []string{"index-pack failed", "unpack index-pack failed", "index-pack abnormal exit"} {
		if got := refused(where, status, "").Reason; got != want {
			t.Errorf("%q is %s, want %s", status, got, want)
		}
	}
	const words = "fatal: pack exceeds maximum allowed size"
	if got := refused(where, "index-pack failed", words).Reason; got != reasonPolicy {
		t.Errorf("a pack that is too large is %s", got)
	}
}
