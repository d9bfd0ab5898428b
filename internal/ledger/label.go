package ledger

import (
	"regexp"

	"github.com/efgit/efgit/format"
)

var (
	// A label may be any usual name of a ref. It has no "@", which introduces a time.
	labelPattern  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./+#-]{0,99}$`)
	digestPattern = regexp.MustCompile(`^[0-9A-Fa-f]{32}$`)
)

// CheckLabel refuses a name that no label can have.
func CheckLabel(name string) error {
	if !labelPattern.MatchString(name) || digestPattern.MatchString(name) {
		return format.Refuse(format.Usage, "%q cannot be a label", name).
			Suggest("Use a name such as main or release/v1: up to 100 letters, digits and _./+#-, and not a whole digest.")
	}
	return nil
}
