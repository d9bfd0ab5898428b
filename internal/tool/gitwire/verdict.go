package gitwire

import (
	"fmt"
	"regexp"
	"strings"
)

// Git's protocol gives a refusal as free text. These are the words of git, GitHub, GitLab and Gitea.
var (
	saysConflict = anyOf("exists; cannot create", "refname conflict")
	saysLocked   = anyOf("cannot lock ref", "failed to (update ref|lock)", "incorrect old value",
		"reference already exists", "fetch first", "stale info")
	saysFault = anyOf("internal (server )?error", "temporar", "try again", "timed? ?out", "unavailable", "too many",
		"early EOF", "hung up", "unpack-objects abnormal", "index-pack (abnormal|failed)", "unpacker error",
		"fatal error in commit_refs", "unable to migrate objects")
	saysMissing = anyOf("not found", "not be found", "cannot find", "does not exist", "not exported", "no such",
		"not appear to be a git repository")
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
}

// policies give the fix for what a host forbids. The first match counts.
var policies = []struct {
	words *regexp.Regexp
	fix   string
}{
	{
		anyOf("signature", "signed", "unverified"),
		"Sign commits with a key that the host knows: set git's commit.gpgSign, user.signingKey and gpg.format.",
	},
	{
		anyOf(`GH001\b`, "exceed", "too large", "size limit", "quota", "no space left"),
		"Publish smaller bodies (--history none), make room (efgit prune, efgit compact), or raise the host's limit.",
	},
	{
		anyOf("non-fast-forward", "force[- ]push"),
		"Allow forced pushes to this branch while efgit compact runs. No other command needs them.",
	},
	{
		anyOf("checked out"),
		"Switch the server's work tree to another branch, or publish to a bare repository.",
	},
	{
		anyOf("protected", "GH006", "GH013", "rule violation", "pull request"),
		"Let this credential push to the branch in the host's protection rules, or choose another --branch.",
	},
	{
		anyOf("fsck", "permission", "missing necessary objects", "unable to create temporary object directory"),
		"Check the repository and its permissions on the host.",
	},
}

// refused sorts a push that a host did not take, by the status of the ref and what else the host said.
func refused(where fmt.Stringer, status, words string) *failure {
	f := sortRefusal(where, status, words)
	f.reported = true
	return f
}

func sortRefusal(where fmt.Stringer, status, words string) *failure {
	all := strings.TrimSpace(words + " (" + status + ")")
	if status == "" || words == "" {
		all = status + words
	}
	policy := fail(reasonPolicy, "%s refused the push: %s", where, all)
	// A hook's own words may be anything, so they are never taken for git's.
	byHook := strings.Contains(status, "declined")
	if !byHook && saysConflict.MatchString(all) {
		return refConflict(where, all)
	}
	isDenial := strings.Contains(all, "Permission denied") || strings.Contains(all, "protected branch")
	if !byHook && !isDenial && saysLocked.MatchString(all) {
		return fail(reasonLocked, "%s could not move the branch: %s", where, all).mayPass().
			suggest("If no other push is running, a stale lock file must be removed on the host.")
	}
	for _, p := range policies {
		if p.words.MatchString(all) {
			return policy.suggest("%s", p.fix)
		}
	}
	if !byHook && saysFault.MatchString(all) || strings.Contains(all, "Internal Server Error") {
		return hostFault(where, all)
	}
	return policy.suggest("Meet the host's rule, or ask its administrator to exempt this branch.")
}

// denied sorts what a host says in place of an advertisement.
func denied(where fmt.Stringer, service, words string) *failure {
	switch {
	case saysMissing.MatchString(words):
		return noRepository(where, words)
	case saysFault.MatchString(words):
		return hostFault(where, words)
	}
	return fail(reasonForbidden, "%s refused access: %s", where, words).
		suggest("Give this key or user %s access to the repository.", accessFor(service))
}

func accessFor(service string) string {
	if service == uploadPack {
		return "read"
	}
	return "write"
}

func readRefused(where fmt.Stringer, words string) *failure {
	return fail(reasonReadRefused, "%s refused to be read: %s", where, words).
		suggest("Check that this works: git ls-remote %s", where)
}

func noRepository(where fmt.Stringer, words string) *failure {
	return fail(reasonNoRepository, "there is no repository at %s: %s", where, words).
		suggest("Check the address. A host also hides a private repository from a credential that may not read it.")
}
