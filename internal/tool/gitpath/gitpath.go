// Package gitpath has git's rules for paths. It is apart from gittree so that a reader of a site links no git.
package gitpath

import (
	"path"
	"strings"
)

// IsPlainName reports whether git would check out a file of this name on every system.
func IsPlainName(name string) bool {
	trimmed := strings.ToLower(strings.TrimRight(name, ". "))
	if trimmed == "" || trimmed == ".git" || trimmed == "git~1" {
		return false
	}
	return !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '\\' || r == '/' })
}

// Split returns a path's folder and its last name.
func Split(file string) (dir, name string) {
	dir, name = path.Split(file)
	return strings.TrimSuffix(dir, "/"), name
}
