package layout_test

import (
	"fmt"
	"strings"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/layout"
)

func ExampleNew() {
	// Both spellings name the same folder.
	for _, prefix := range []string{"states", "/docs/states/"} {
		l, _ := layout.New("docs", prefix)
		fmt.Println(l.Prefix(), l.Index(""), l.Ledger("pr-42"))
	}
	_, err := layout.New("", "game/previews")
	fmt.Println(err)
	// Output:
	// states docs/states/publication.json docs/states/previews/pr-42/efgit.json
	// states docs/states/publication.json docs/states/previews/pr-42/efgit.json
	// usage: --prefix "game/previews" has a folder called "previews", which is a name that efgit uses itself
}

func ExampleSharded() {
	contentHash := "sha256:" + strings.Repeat("2e", 32)
	fmt.Printf("%.22s\n", layout.Sharded(index.StateBody.Name(contentHash)))
	// Output: bodies/2e/state-2e2e2e
}

func ExampleLayout_Resolve() {
	l := layout.Layout{Root: "docs", Home: "docs/states"}
	fmt.Println(l.Resolve("pr-42", "../../bodies/2e/state.gz"))
	fmt.Println(l.Resolve("", "../../secret"))
	// Output:
	// docs/states/bodies/2e/state.gz true
	// secret false
}

func ExampleLayout_RoleOf() {
	l := layout.Layout{Home: "states"}
	role, preview := l.RoleOf("states/previews/pr-42/efgit.json")
	fmt.Println(role == layout.RoleLedger, preview)
	role, _ = l.RoleOf("states/app.js")
	fmt.Println(role == layout.RoleNone)
	// Output:
	// true pr-42
	// true
}
