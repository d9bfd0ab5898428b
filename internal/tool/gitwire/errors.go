package gitwire

import (
	"errors"
	"fmt"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/gitwire/pack"
)

var (
	// ErrLostRace says that a push did not land because the ref no longer had the value it expected.
	ErrLostRace = errors.New("another writer moved the branch")
	// ErrNotFound says that the repository has no such object, or none of the type asked for.
	ErrNotFound = pack.ErrNotFound
)

// The stable reasons of failures and refusals.
const (
	// reasonNoRepository means that there is no such repository, or the credential may not see it.
	reasonNoRepository = "no-repository"
	// reasonUnsupported means that the repository uses SHA-256, or uses reftables and git is not installed.
	reasonUnsupported = "unsupported-repository"
	// reasonUnsafe means that another user owns the repository. See git's safe.directory.
	reasonUnsafe = "unsafe-directory"
	// reasonIncomplete means that a shallow or partial clone lacks what is needed.
	reasonIncomplete = "incomplete-clone"
	// reasonNeedsGit means that only git can apply this hook or rule, or read this remote, and git is not installed.
	reasonNeedsGit = "needs-git"
	// reasonCheckedOut means that a work tree has the branch checked out.
	reasonCheckedOut = "checked-out"
	// reasonOnRemote means that the clone lacks the branch, and its remote has it.
	reasonOnRemote = "branch-on-remote"
	// reasonLocked means that a lock file stayed in the repository. Remove it if no push is running.
	reasonLocked = "ref-locked"
	// reasonRefConflict means that one branch's name is a folder of another's.
	reasonRefConflict = "ref-conflict"
	// reasonDiverged means that the archive's branch holds another history.
	reasonDiverged = "archive-diverged"
	// reasonPushURL means that one of the remote's push URLs holds another history.
	reasonPushURL = "push-url-diverged"
	// reasonSigning means that git's settings ask for signed commits, and signing failed.
	reasonSigning = "signing"
	// reasonGitConfig means that git's settings cannot be used.
	reasonGitConfig = "git-config"
	// reasonCredentials means that the credential is missing or wrong.
	reasonCredentials = "credentials"
	// reasonForbidden means that the credential lacks access to the repository.
	reasonForbidden = "forbidden"
	// reasonPolicy means that a hook, a protected branch or a limit stopped the push.
	reasonPolicy = "host-policy"
	// reasonReadRefused means that the host refused a fetch.
	reasonReadRefused = "read-refused"
	// reasonUnreachable means that the git host could not be reached for as long as --retry-for.
	reasonUnreachable = "unreachable"
	// reasonHostFault means that the git host answered with errors for as long as --retry-for.
	reasonHostFault = "host-fault"
	// reasonRateLimited means that the git host's rate limit outlasted --retry-for.
	reasonRateLimited = "rate-limited"
	// reasonContended means that other writers won every race for as long as --retry-for.
	reasonContended = "contended"
	// reasonUnconfirmed means that a push got no answer, and may have landed. Running again is safe.
	reasonUnconfirmed = "push-unconfirmed"
	// reasonUntrusted means that the host's certificate or SSH key is not trusted.
	reasonUntrusted = "untrusted-host"
	// reasonRedirect means that a redirect leads to a login page, leaves HTTPS, or never ends.
	reasonRedirect = "redirect"
	// reasonProtocol means that the host's answer is not git's.
	reasonProtocol = "protocol"
)

func usesSHA256(where fmt.Stringer) error {
	return failure.New(reasonUnsupported, "%s uses SHA-256 object names, which efgit does not support", where).
		Suggest("Use a repository made with: git init --bare --object-format=sha1")
}

func shallowClone(where fmt.Stringer) error {
	return failure.New(reasonIncomplete, "%s is a shallow clone, and its history ends here", where).
		Suggest("Give --repo the remote that it was cloned from, or run this in it: git fetch --unshallow")
}

func unreachable(where fmt.Stringer, err error) *failure.Failure {
	return failure.New(reasonUnreachable, "%s: %w", where, err).
		Suggest("Check the address and the network. Running the command again is safe.").
		MayPass()
}

func hostFault(where fmt.Stringer, words string) *failure.Failure {
	return failure.New(reasonHostFault, "%s failed: %s", where, words).
		Suggest("Check the host's status. Running the command again is safe.").
		MayPass()
}

func refConflict(where fmt.Stringer, words string) *failure.Failure {
	return failure.New(reasonRefConflict, "%s: %s", where, words).
		Suggest("Git keeps branches like files and folders. Choose another name.")
}
