package gitwire

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
)

// An environment is what a store is opened with.
type environment struct {
	Options
	config      gitConfig
	location    string // as the user gave it: perhaps a remote's name
	tokenOrigin string // the only one that may see Options.Token
}

// serviceCommand returns the command that remote.NAME.uploadPack or receivePack puts in a service's place, or "".
func (env environment) serviceCommand(service string) string {
	key := strings.ReplaceAll(strings.TrimPrefix(service, "git-"), "-", "")
	return env.config.get("remote." + env.location + "." + key)
}

// IsRemote reports whether a location is the name of one of this clone's remotes.
func IsRemote(ctx context.Context, location string) bool {
	config, _ := loadConfig(ctx) // Open reports a configuration that cannot be read
	if slices.Contains(config.remotes(), location) {
		return true
	}
	address, err := unconfiguredRemote(ctx, location)
	return err != nil || address != location
}

// IsFamiliar reports whether a location leads to no host but those of this clone's remotes and the CI job's server.
func IsFamiliar(ctx context.Context, location string) bool {
	if IsPath(location) {
		return true // or a remote's name: only git's own configuration can lead from it to a host
	}
	config, _ := loadConfig(ctx) // Open reports a configuration that cannot be read
	familiar := []string{httpOrigin(os.Getenv("GITHUB_SERVER_URL")), httpOrigin(os.Getenv("CI_SERVER_URL"))}
	for _, remote := range config.remotes() {
		for _, address := range append(config.list("remote."+remote+".url"), config.list("remote."+remote+".pushurl")...) {
			familiar = append(familiar, webOrigin(address))
		}
	}
	host := webOrigin(location)
	return host != "" && slices.Contains(familiar, host)
}

// locate returns where git would fetch from, and every place that it would push to, given a remote's
// name, a URL or a path.
func (c gitConfig) locate(ctx context.Context, location string) (reads string, writes []string, err error) {
	urls := c.list("remote." + location + ".url")
	pushURLs := c.list("remote." + location + ".pushurl")
	isRemote := len(urls)+len(pushURLs) > 0
	if !isRemote {
		address, err := unconfiguredRemote(ctx, location)
		if err != nil {
			return "", nil, err
		}
		urls, isRemote = []string{address}, address != location
	}
	fetchURL := cmp.Or(slices.Concat(urls, pushURLs)...)
	addresses := append([]string{c.insteadOf(fetchURL)}, c.pushAddresses(urls, pushURLs)...)
	for i, address := range addresses {
		if helper := c.get("remote." + location + ".vcs"); isRemote && helper != "" {
			addresses[i] = helper + "::" + address
		} else if isRemote && IsPath(address) {
			addresses[i] = configuredPath(ctx, address)
		}
	}
	return addresses[0], addresses[1:], nil
}

// pushAddresses follows git: the push URLs, or else the URLs that pushInsteadOf rewrites, or else all URLs.
func (c gitConfig) pushAddresses(urls, pushURLs []string) []string {
	var addresses []string
	if len(pushURLs) == 0 {
		for _, address := range urls {
			if rewritten := c.rewrite(address, "pushinsteadof"); rewritten != "" {
				addresses = append(addresses, rewritten)
			}
		}
		if len(addresses) > 0 {
			return addresses
		}
		pushURLs = urls
	}
	for _, address := range pushURLs {
		addresses = append(addresses, c.insteadOf(address))
	}
	return addresses
}

func (c gitConfig) insteadOf(address string) string {
	return cmp.Or(c.rewrite(address, "insteadof"), address)
}

// rewrite applies the url.BASE.RULE with the longest match, or returns "".
func (c gitConfig) rewrite(address, rule string) (rewritten string) {
	longest := -1
	for _, s := range c {
		base, name, isURL := s.subsection("url")
		rest, matches := strings.CutPrefix(address, s.value)
		if isURL && name == rule && matches && len(s.value) > longest {
			rewritten, longest = base+rest, len(s.value)
		}
	}
	return rewritten
}

// unconfiguredRemote looks at a location that git's configuration does not list as a remote. It may
// still be one, and must then not be taken for the folder of the same name.
func unconfiguredRemote(ctx context.Context, location string) (address string, err error) {
	dir, inRepository := enclosingGitDir()
	if !inRepository {
		return location, nil
	}
	hidden := slices.Contains(readConfigFile(filepath.Join(dir, "config")).remotes(), location)
	if !hidden && !hasRemoteFile(dir, location) {
		return location, nil
	}
	if !hasGit() {
		const problem = "%s is a remote of this clone, and reading its settings needs git"
		return "", failure.New(reasonNeedsGit, problem, location).
			Suggest("Install git, or give the remote's URL.")
	}
	if _, err := askGit(ctx, "rev-parse", "--git-dir"); err != nil && distrusts(err.Error()) {
		return "", unsafeDirectory("git hides the remote "+location+" of this clone", err.Error())
	}
	return askGit(ctx, "ls-remote", "--get-url", "--", location)
}

// hasRemoteFile reports whether a git directory names a remote in one of the two older ways.
func hasRemoteFile(dir, name string) bool {
	if filepath.Base(name) != name || strings.HasPrefix(name, ".") {
		return false
	}
	return readText(filepath.Join(dir, "remotes", name)) != "" || readText(filepath.Join(dir, "branches", name)) != ""
}

// enclosingGitDir finds the repository that the current directory is in, whoever owns it.
func enclosingGitDir() (string, bool) {
	for dir := realPath("."); ; dir = filepath.Dir(dir) {
		gitDir, ok := firstGitDir(filepath.Join(dir, ".git"), dir)
		if ok || dir == filepath.Dir(dir) {
			return gitDir, ok
		}
	}
}
