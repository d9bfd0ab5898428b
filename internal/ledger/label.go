package ledger

import (
	"regexp"
	"unicode/utf8"

	"github.com/efgit/efgit/format"
)

var (
	// A label may be any usual name of a ref. It has no "@", which introduces a time.
	labelPattern  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_./+#-]*$`)
	digestPattern = regexp.MustCompile(`^[0-9A-Fa-f]{32}$`)
)

// CheckLabel refuses a name that no label can have.
func CheckLabel(name string) error {
	// A count in the pattern would take every run of the program 4 ms to compile.
	const longest = 100
	if utf8.RuneCountInString(name) > longest || !labelPattern.MatchString(name) || digestPattern.MatchString(name) {
		return format.Refuse(format.Usage, "%q cannot be a label", name).
			Suggest("Use a name such as main or release/v1: up to 100 letters, digits and _./+#-, and not a whole digest.")
	}
	return nil
}
