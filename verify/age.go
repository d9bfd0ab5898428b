package verify

import (
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// ClockSkew is by how much two sound clocks may differ.
const ClockSkew = time.Hour

// CheckAge refuses as [TooOld] an entry that was saved more than maxAge before now.
// It refuses one that is dated in the future too, since a wrong clock hides its age.
func CheckAge(name string, e index.Snapshot, now time.Time, maxAge time.Duration) error {
	age := now.Sub(e.Saved())
	switch {
	case age < -ClockSkew:
		return format.Refuse(TooOld, "%s claims to be published at %s, in the future", name, e.SavedAt).
			Suggest("Set the publisher's clock right, and publish again.").
			With("savedAt", e.SavedAt)
	case age > maxAge:
		return format.Refuse(TooOld, "%s was last published at %s, more than %s ago", name, e.SavedAt, str2duration.String(maxAge)).
			Suggest("Check that the hourly job still publishes this generation, and that the host serves it.").
			With("savedAt", e.SavedAt)
	}
	return nil
}
