package layout

import "regexp"

var hiddenByJekyll = regexp.MustCompile(`(^|/)[_.#]|~(/|$)|^(vendor|node_modules)(/|$)`)

// HiddenByJekyll reports whether GitHub Pages leaves out a folder of the site, unless the site has a .nojekyll.
func HiddenByJekyll(prefix string) bool { return hiddenByJekyll.MatchString(prefix) }
