package layout

import (
	"regexp"
	"strings"

	"github.com/efgit/efgit/format"
)

// Under returns file relative to dir, and whether it is inside it.
func Under(dir, file string) (string, bool) {
	if dir == "" {
		return file, true
	}
	return strings.CutPrefix(file, dir+"/")
}

var previewName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// CheckPreviewName refuses a name that no preview can have.
func CheckPreviewName(name string) error {
	const longest = 100
	if len(name) > longest || !previewName.MatchString(name) || strings.HasSuffix(name, ".") {
		return format.Refuse(format.Usage, "%q cannot name a preview", name).
			Suggest("Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or a digit.")
	}
	return nil
}

// Production is the word by which commands name what is not a preview.
const Production = "production"

// CheckNewPreviewName also refuses a name by which no command could find the preview later.
// One that a branch has already can still be listed and removed.
func CheckNewPreviewName(name string) error {
	if name == Production {
		return format.Refuse(format.Usage, "%q cannot name a preview: to show and diff it means the site itself", name).
			Suggest("Give another --name, such as staging.")
	}
	return CheckPreviewName(name)
}
