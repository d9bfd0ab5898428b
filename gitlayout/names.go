package gitlayout

import (
	"context"
	"iter"
	"maps"
	"strings"

	"github.com/efgit/efgit/format"
)

// The reasons of a refusal of a name that stands for nothing on the branch.
const (
	// UnknownCommit means that no commit of the branch has that id.
	UnknownCommit = "unknown-commit"
	// UnknownGeneration means that no generation or label of the publication has that name.
	UnknownGeneration = "unknown-generation"
	// UnknownBody means that no body has that hash. For one that was pruned before a compact, name the archive with
	// --from-repo and --from-branch.
	UnknownBody = "unknown-body"
)

// IsHex reports whether digits can stand for a digest or a commit's id.
func IsHex(digits string) bool {
	return len(digits) >= 4 && strings.Trim(digits, "0123456789abcdef") == ""
}

// CheckCommitID refuses what cannot be the start of a commit's id.
func CheckCommitID(given string) error {
	if !IsHex(strings.ToLower(given)) {
		return format.Refuse(format.Usage, "%q is not a commit's id, or at least four digits of one", given)
	}
	return nil
}

// Only returns the one digest that begins with start; "" if none does.
func Only(start string, digests iter.Seq[string]) (string, error) {
	found := ""
	for digest := range digests {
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

// Ancestor finds a commit of the tip's history by the start of its id.
// Given as many digits as git shows, it reads no further back than that commit.
func (t *Tip) Ancestor(ctx context.Context, commit string) (*Tip, error) {
	const unmistakable, expected = 7, 64
	if err := CheckCommitID(commit); err != nil {
		return nil, err
	}
	start := strings.ToLower(commit)
	matching := map[string]*Tip{}
	for c, err := range t.Git.History(ctx, expected) {
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(c.Hash.String(), start) {
			matching[c.Hash.String()] = t.Branch.TipOf(c)
		}
		if len(matching) > 0 && len(start) >= unmistakable {
			break
		}
	}
	id, err := Only(start, maps.Keys(matching))
	if err == nil && id == "" {
		return nil, format.Refuse(UnknownCommit, "commit %s is not in the history of %s", commit, t.Branch).
			Suggest("`efgit log` lists its commits. Those from before an `efgit compact` are in the archive.")
	}
	return matching[id], err
}
