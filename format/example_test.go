package format_test

import (
	"fmt"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

func ExampleExplain() {
	_, err := index.Read(strings.NewReader("[]"), format.Limits{})
	explanation := format.Explain(err)
	fmt.Println(explanation.Refused, explanation.Reason)
	fmt.Println(explanation.Problem)
	fmt.Println(explanation.Fix)
	// Output:
	// true unreadable-index
	// publication.json is not a valid index: it is not an object
	// Put back its last good version; on a branch, `efgit restore` does that.
}
