package gitlayout

import (
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// hashOf returns the content hash in a body's name; "" if the path is not a body's.
func hashOf(file string) string {
	_, contentHash, _ := index.ParseName(file)
	return contentHash
}

// hashStart returns the start of the content hash that a user means by a hash, its first digits, or a body's name.
func hashStart(given string) (string, error) {
	if contentHash := hashOf(given); contentHash != "" {
		return contentHash, nil
	}
	digits := strings.TrimPrefix(strings.ToLower(given), "sha256:")
	if !isHex(digits) || len(digits) > 64 {
		return "", format.Refuse(format.Usage,
			"%q is not a content hash, at least four digits of one, or a body's name", given)
	}
	return "sha256:" + digits, nil
}

// isHex reports whether digits can stand for a digest or a commit's id.
func isHex(digits string) bool {
	return len(digits) >= 4 && strings.Trim(digits, "0123456789abcdef") == ""
}

// only returns the one digest that begins with start; "" if none does.
func only(start string, digests []string) (string, error) {
	found := ""
	for _, digest := range digests {
		if !strings.HasPrefix(digest, start) || digest == found {
			continue
		}
		if found != "" {
			return "", format.Refuse(format.Usage, "%s is the start of both %s and %s", start, found, digest).
				Suggest("Give more digits.")
		}
		found = digest
	}
	return found, nil
}
