package publish

import "github.com/efgit/efgit/internal/job/page"

// PageFor is [page.For].
var PageFor = page.For
