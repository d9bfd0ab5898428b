package forge

import "regexp"

var ownerAndName = regexp.MustCompile(`^[\w-][\w.-]*/\.?[\w-][\w.-]*$`)

// IsName reports whether text has the form owner/name.
func IsName(text string) bool { return ownerAndName.MatchString(text) }
