package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/refusal"
)

// A relay is a repository that only git can reach: a bundle, or one behind a remote
// helper. Git fetches the branch into a temporary repository, and pushes from there.
type relay struct {
	*objectFiles
	name    string // the address, with no secret
	dir     string
	gitEnv  []string
	options Options
	mu      sync.Mutex // one git at a time
}

func (env environment) openHelper(ctx context.Context, helper, address string) (store, error) {
	programs, gitErr := askGit(ctx, "--exec-path")
	_, pathErr := exec.LookPath("git-remote-" + helper)
	_, ownErr := exec.LookPath(filepath.Join(programs, "git-remote-"+helper))
	if gitErr != nil || pathErr != nil && ownErr != nil {
		return nil, refusal.New(refusal.Usage, "efgit cannot reach a repository over %s://", helper).
			Suggest("Use https://, ssh:// or a path, or install git and git-remote-%s.", helper)
	}
	return env.openRelay(ctx, address)
}

func (env environment) openRelay(ctx context.Context, address string) (store, error) {
	r := &relay{name: address, options: env.Options}
	inner := helperAddress.ReplaceAllString(address, "")
	if u, err := url.Parse(inner); err == nil && u.User != nil {
		env.hideUserinfo(u)
		r.name = strings.TrimSuffix(address, inner) + withoutUser(u).String()
	}
	if !hasGit() {
		return nil, fail(reasonNeedsGit, "only git can read %s", r).suggest("Install git.")
	}
	dir, err := os.MkdirTemp("", "efgit-relay-")
	if err != nil {
		return nil, err
	}
	r.dir, r.gitEnv = dir, relayEnv(env.config, dir, address)
	_, err = r.git(ctx, "init", "--quiet", "--bare", "--template=")
	if err == nil {
		r.objectFiles, err = openObjectFiles(filepath.Join(dir, "objects"))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	env.Warn(r.name + " is reached through git, which downloads the branch's whole history")
	return r, nil
}

// notRelayed are the settings that describe the current repository, or that have been applied already.
var notRelayed = regexp.MustCompile(
	`^(core\.(bare|worktree|hookspath|repositoryformatversion)$|(extensions|include|includeif|url|remote|branch|push)\.)`,
)

// relayEnv gives git the settings of the current directory. The address is among them, to keep it out of arguments.
func relayEnv(config gitConfig, dir, address string) []string {
	env := append(otherRepositoryEnv(),
		"GIT_DIR="+dir, "GIT_DEFAULT_HASH=sha1", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	count := 0
	set := func(key, value string) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	for _, s := range config {
		if !notRelayed.MatchString(s.key) {
			set(s.key, s.value)
		}
	}
	set("remote.origin.url", address)
	set("maintenance.auto", "false")
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

func (r *relay) git(ctx context.Context, args ...string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = r.gitEnv
	return output(cmd, "")
}

func (r *relay) String() string { return r.name }
func (r *relay) key() string    { return r.name }
func (r *relay) Close() error   { return errors.Join(r.objectFiles.Close(), os.RemoveAll(r.dir)) }

func (r *relay) checkWritable(context.Context, string) error { return nil }

func (r *relay) ref(ctx context.Context, name string) (plumbing.Hash, error) {
	_, err := r.git(ctx, "fetch", "--quiet", "--no-tags", "origin", "+"+name+":"+name)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return plumbing.ZeroHash, nil
	}
	if err != nil {
		f := fail(reasonUnreachable, "%s: %w", r, err).suggest("Check it with: git ls-remote %s", r)
		return plumbing.ZeroHash, f
	}
	id, err := r.git(ctx, "rev-parse", "--verify", name)
	return plumbing.NewHash(strings.TrimSpace(id)), err
}

func (r *relay) push(ctx context.Context, u Update, objects []Object) error {
	if u.Keeper != nil {
		return errNotTogether
	}
	if now, err := r.ref(ctx, u.Ref); err != nil || now != u.Old {
		return cmp.Or(err, ErrLostRace)
	}
	if err := r.store(objects); err != nil {
		return err
	}
	args := []string{"push", "--quiet", "origin", u.New.String() + ":" + u.Ref}
	if u.New.IsZero() {
		args[len(args)-1] = ":" + u.Ref
	}
	// Every helper can refuse a push that is no fast-forward. Not all of them know leases.
	if u.rewrites(objects) {
		args = append(args, "--force-with-lease="+u.Ref+":"+u.Old.String())
	}
	_, pushErr := r.git(ctx, args...)
	if pushErr == nil {
		return nil
	}
	if done, err := landed(ctx, r, u); done || err != nil {
		return err
	}
	return refused(r, "declined", pushErr.Error())
}
