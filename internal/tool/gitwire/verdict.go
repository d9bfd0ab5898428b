package gitwire

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
)

// says reports whether a text has one of the phrases, in any case.
func says(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	isInText := func(phrase string) bool { return strings.Contains(text, strings.ToLower(phrase)) }
	return slices.ContainsFunc(phrases, isInText)
}

// Git's protocol gives a refusal as free text. These are the words of git, GitHub, GitLab and Gitea.
var (
	conflictWords = []string{"exists; cannot create", "refname conflict"}
	lockWords     = []string{"cannot lock ref", "failed to update ref", "failed to lock", "incorrect old value",
		"reference already exists", "fetch first", "stale info"}
	faultWords = []string{"internal error", "internal server error", "temporar", "try again", "timed out", "time out",
		"timedout", "timeout", "unavailable", "too many", "early EOF", "hung up", "unpack-objects abnormal",
		"index-pack abnormal", "index-pack failed", "unpacker error", "fatal error in commit_refs",
		"unable to migrate objects"}
	missingWords = []string{"not found", "not be found", "cannot find", "does not exist", "not exported", "no such",
		"not appear to be a git repository"}
)

// policyFix returns the fix for what a host forbids, or "".
func policyFix(words string) string {
	switch {
	case says(words, "signature", "signed", "unverified"):
		return "Sign commits with a key that the host knows: set git's commit.gpgSign, user.signingKey and gpg.format."
	case says(words, "GH001", "exceed", "too large", "size limit", "quota", "no space left"):
		return "Publish smaller bodies (--history none), make room (efgit prune, efgit compact), or raise the host's limit."
	case says(words, "non-fast-forward", "force-push", "force push"):
		return "Allow forced pushes to this branch while efgit compact runs. No other command needs them."
	case says(words, "checked out"):
		return "Switch the server's work tree to another branch, or publish to a bare repository."
	case says(words, "protected", "GH006", "GH013", "rule violation", "pull request"):
		return "Let this credential push to the branch in the host's protection rules, or choose another --branch."
	case says(words, "fsck", "permission", "missing necessary objects", "unable to create temporary object directory"):
		return "Check the repository and its permissions on the host."
	}
	return ""
}

// refused sorts a push that a host did not take, by the status of the ref and what else the host said.
func refused(where fmt.Stringer, status, words string) *failure.Failure {
	all := strings.TrimSpace(words + " (" + status + ")")
	if status == "" || words == "" {
		all = status + words
	}
	// A hook's own words may be anything, so they are never taken for git's.
	byGit := !strings.Contains(status, "declined")
	isFault := byGit && says(all, faultWords...) || strings.Contains(all, "Internal Server Error")
	fix := policyFix(all)
	switch {
	case byGit && says(all, conflictWords...):
		return refConflict(where, all)
	case byGit && says(all, lockWords...) && !says(all, "Permission denied", "protected branch"):
		return failure.New(reasonLocked, "%s could not move the branch: %s", where, all).MayPass().
			Suggest("If no other push is running, a stale lock file must be removed on the host.")
	case isFault && fix == "":
		return hostFault(where, all)
	}
	return failure.New(reasonPolicy, "%s refused the push: %s", where, all).
		Suggest("%s", cmp.Or(fix, "Meet the host's rule, or ask its administrator to exempt this branch."))
}

// denied sorts what a host says in place of an advertisement.
func denied(where fmt.Stringer, service, words string) *failure.Failure {
	switch {
	case says(words, missingWords...):
		return noRepository(where, words)
	case says(words, faultWords...):
		return hostFault(where, words)
	}
	return failure.New(reasonForbidden, "%s refused access: %s", where, words).
		Suggest("Give this key or user %s access to the repository.", accessFor(service))
}

func accessFor(service string) string {
	if service == uploadPack {
		return "read"
	}
	return "write"
}

func noRepository(where fmt.Stringer, words string) *failure.Failure {
	return failure.New(reasonNoRepository, "there is no repository at %s: %s", where, words).
		Suggest("Check the address. A host also hides a private repository from a credential that may not read it.")
}
