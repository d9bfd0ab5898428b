package gitwire

import (
	"errors"
	"fmt"
	"time"
)

var (
	// ErrLostRace says that a push did not land because the ref no longer had the value it expected.
	ErrLostRace = errors.New("another writer moved the branch")
	// ErrNotFound says that the repository has no such object, or none of the type asked for.
	ErrNotFound = errors.New("not in the repository")
)

// The stable reasons of failures and refusals. docs/remotes.md explains each.
const (
	reasonNoRepository = "no-repository"
	reasonUnsupported  = "unsupported-repository"
	reasonUnsafe       = "unsafe-directory"
	reasonIncomplete   = "incomplete-clone"
	reasonNeedsGit     = "needs-git"
	reasonCheckedOut   = "checked-out"
	reasonOnRemote     = "branch-on-remote"
	reasonLocked       = "ref-locked"
	reasonRefConflict  = "ref-conflict"
	reasonDiverged     = "archive-diverged"
	reasonPushURL      = "push-url-diverged"
	reasonSigning      = "signing"
	reasonGitConfig    = "git-config"
	reasonCredentials  = "credentials"
	reasonForbidden    = "forbidden"
	reasonPolicy       = "host-policy"
	reasonReadRefused  = "read-refused"
	reasonUnreachable  = "unreachable"
	reasonHostFault    = "host-fault"
	reasonRateLimited  = "rate-limited"
	reasonUnconfirmed  = "push-unconfirmed"
	reasonUntrusted    = "untrusted-host"
	reasonRedirect     = "redirect"
	reasonProtocol     = "protocol"
)

// A failure is an error with a stable reason and advice.
type failure struct {
	reason string
	cause  error
	fix    string

	reported bool          // the host read a push, and said no
	passing  bool          // another try may succeed
	wait     time.Duration // before that try, if the host named a time
}

func fail(reason, problem string, args ...any) *failure {
	return &failure{reason: reason, cause: fmt.Errorf(problem, args...)}
}

func (f *failure) suggest(fix string, args ...any) *failure {
	f.fix = fmt.Sprintf(fix, args...)
	return f
}

func (f *failure) mayPass() *failure {
	f.passing = true
	return f
}

func (f *failure) Error() string { return f.cause.Error() }
func (f *failure) Unwrap() error { return f.cause }

// Explain returns the stable reason and what to do next.
func (f *failure) Explain() (reason, fix string) { return f.reason, f.fix }

func usesSHA256(where fmt.Stringer) error {
	return fail(reasonUnsupported, "%s uses SHA-256 object names, which efgit does not support", where).
		suggest("Use a repository made with: git init --bare --object-format=sha1")
}

func shallowClone(where fmt.Stringer) error {
	return fail(reasonIncomplete, "%s is a shallow clone, and its history ends here", where).
		suggest("Give --repo the remote that it was cloned from, or run this in it: git fetch --unshallow")
}

func unreachable(where fmt.Stringer, err error) *failure {
	return fail(reasonUnreachable, "%s: %w", where, err).
		suggest("Check the address and the network. Running the command again is safe.").
		mayPass()
}

func hostFault(where fmt.Stringer, words string) *failure {
	return fail(reasonHostFault, "%s failed: %s", where, words).
		suggest("Check the host's status. Running the command again is safe.").
		mayPass()
}

func refConflict(where fmt.Stringer, words string) *failure {
	return fail(reasonRefConflict, "%s: %s", where, words).
		suggest("Git keeps branches like files and folders. Choose another name.")
}

// reasonOf returns the reason of the failure that err is or wraps, or "".
func reasonOf(err error) string {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.reason
	}
	return ""
}
