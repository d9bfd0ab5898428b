package setup

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/efgit/efgit/internal/tool/forge"
)

// pins are the commits of the actions that the workflows use. Whoever takes over an action can move its tags.
var pins = map[string]string{
	"actions/cache":                 "27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5",
	"actions/checkout":              "de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2",
	"actions/deploy-pages":          "cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0",
	"actions/download-artifact":     "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1",
	"actions/setup-node":            "48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0",
	"actions/upload-artifact":       "043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1",
	"actions/upload-pages-artifact": "fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0",
	"oven-sh/setup-bun":             "0c5077e51419868618aeaa5fe8019c62421857d6 # v2.2.0",
}

// pin returns the value of a step's "uses".
func pin(action string) (string, error) {
	commit, ok := pins[repositoryOf(action)]
	if !ok {
		return "", fmt.Errorf("the action %s has no pin", action)
	}
	return action + "@" + commit, nil
}

// repositoryOf returns OWNER/REPO of an action, which may be in a folder of that.
func repositoryOf(action string) string {
	parts := strings.SplitN(action, "/", 3)
	return strings.Join(parts[:min(2, len(parts))], "/")
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// actionCommit returns the commit that efgit's own Action, OWNER/REPO@REF, stands for, or "".
// If the forge does not answer, it is the one that the workflows have.
func (c clone) actionCommit(ctx context.Context, action string) string {
	name, ref, _ := strings.Cut(action, "@")
	if commitID.MatchString(ref) {
		return ref
	}
	if url := c.besideOrigin(ctx, repositoryOf(name)); url != "" {
		// The runner prefers a tag to a branch. ^{} is the commit of an annotated tag.
		wanted := []string{"refs/tags/" + ref + "^{}", "refs/tags/" + ref, "refs/heads/" + ref}
		refs := listRemote(ctx, url, wanted...)
		for _, name := range wanted {
			if commit := refs[name]; commitID.MatchString(commit) {
				return commit
			}
		}
	}
	pinned := regexp.MustCompile(
		`uses: ` + regexp.QuoteMeta(name) + `@([0-9a-f]{40}) # ` + regexp.QuoteMeta(ref) + `\s`,
	)
	if match := pinned.FindStringSubmatch(c.read(hourlyWorkflow)); match != nil {
		return match[1]
	}
	return ""
}

// besideOrigin returns the address of another repository on origin's forge, or "". It uses SSH if origin does.
func (c clone) besideOrigin(ctx context.Context, name string) string {
	url := remoteURL(ctx, "origin")
	origin, err := forge.ParseRepository(url)
	switch {
	case err != nil:
		return ""
	case strings.HasPrefix(url, "http"):
		return origin.Server + "/" + name // without the password that origin's URL may have
	}
	return strings.Replace(url, origin.Name, name, 1)
}
