package gitwire

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/efgit/efgit/internal/tool/failure"
	"github.com/efgit/efgit/internal/tool/refusal"

	"github.com/efgit/efgit/internal/tool/scratch"
)

// A relay is a repository that only git can reach: a bundle, or one behind a remote
// helper. Git fetches the branch into a temporary repository, and pushes from there.
type relay struct {
	*objectFiles
	name   string // the address, with no secret
	dir    string
	gitEnv []string
	mu     sync.Mutex // one git at a time
}

func (env environment) openHelper(ctx context.Context, address string) (store, error) {
	helper, _, _ := strings.Cut(address, ":")
	if program := "git-remote-" + helper; !hasGit() || findProgram(program) == "" && findInGit(ctx, program) == "" {
		return nil, refusal.New(refusal.Usage, "efgit cannot reach a repository over %s://", helper).
			Suggest("Use https://, ssh:// or a path, or install git and %s.", program)
	}
	return env.openRelay(ctx, address)
}

func (env environment) openRelay(ctx context.Context, address string) (store, error) {
	r := &relay{name: address}
	inner := helperAddress.ReplaceAllString(address, "")
	if u, err := url.Parse(inner); err == nil && u.User != nil {
		env.hideUserinfo(u)
		r.name = strings.TrimSuffix(address, inner) + withoutUser(u).String()
	}
	if !hasGit() {
		return nil, failure.New(reasonNeedsGit, "only git can read %s", r).Suggest("Install git.")
	}
	dir, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	r.dir, r.gitEnv = dir, relayEnv(env.config, dir, address)
	r.objectFiles = newObjectFiles(filepath.Join(dir, "objects"))
	if _, err := r.git(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, errors.Join(err, r.Close())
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
	config = slices.DeleteFunc(slices.Clone(config), func(s setting) bool { return notRelayed.MatchString(s.key) })
	config = append(config, setting{"remote.origin.url", address}, setting{"maintenance.auto", "false"})
	env := append(environmentWithout(repositoryVariables...),
		"GIT_DIR="+dir, "GIT_DEFAULT_HASH=sha1", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
	for i, s := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(config)))
}

func (r *relay) git(ctx context.Context, args ...string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return runGit(ctx, r.gitEnv, "", args...)
}

func (r *relay) String() string { return r.name }
func (r *relay) key() string    { return r.name }
func (r *relay) Close() error   { return errors.Join(r.objectFiles.Close(), os.RemoveAll(r.dir)) }

func (r *relay) refs(ctx context.Context, names ...string) (map[string]plumbing.Hash, error) {
	refs := map[string]plumbing.Hash{}
	for _, name := range names {
		_, err := r.git(ctx, "fetch", "--quiet", "--no-tags", "origin", "+"+name+":"+name)
		if err != nil && says(err.Error(), "couldn't find remote ref") {
			continue
		}
		if err != nil {
			return nil, failure.New(reasonUnreachable, "%s: %w", r, err).Suggest("Check it with: git ls-remote %s", r)
		}
		id, err := r.git(ctx, "rev-parse", "--verify", name)
		if err != nil {
			return nil, err
		}
		refs[name] = plumbing.NewHash(id)
	}
	return refs, nil
}

func (r *relay) push(ctx context.Context, u Update, objects []Object) error {
	if u.Keeper != nil {
		return errNotTogether
	}
	if err := expect(ctx, r, u); err != nil {
		return err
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
